package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.queue.MemoryBudget;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.RecordChunk;
import io.penstock.internal.dispatch.queue.ResultBudget;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.record.BatchDecoder;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.Doorbell;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings one member's records in: picks a partition that needs some and has room, decodes a chunk, and admits it. The
 * member's thread drives it, and at times a {@link DecodeAhead}, never on the same partition at once.
 */
final class RecordIntake {

    private final Scheduler scheduler;
    private final Clock clock;
    private final IntSupplier readAhead;
    private final Runnable onActivity;
    private final Doorbell bell = new Doorbell();
    private final MemoryBudget budget;
    private final ResultBudget resultBudget;
    private final List<PartitionPipeline> pipelines = new ArrayList<>();
    /** Those that have bytes, nothing to run, and no room though they are within their share. They are served first. */
    private final Set<PartitionPipeline> starving = new LinkedHashSet<>();

    private final Map<String, Long> consumedByTopic = new HashMap<>();
    private long starvingServedAt;
    private int turn;
    private boolean resting;
    private boolean backlog;
    private long lastChunkBytes;
    private volatile boolean closed;
    private volatile long lastRecordAt;

    /** What one thread may decode without the lock. */
    record Loan(PartitionPipeline pipeline, PartitionFeed feed, RecordChunk chunk) {}

    /**
     * Starts with no partition.
     *
     * @param readAhead how many unrouted records are enough for each partition
     * @param onActivity hears that there is something to look after
     */
    RecordIntake(Scheduler scheduler, LongSupplier allowance, IntSupplier readAhead, Runnable onActivity) {
        this.scheduler = scheduler;
        this.readAhead = readAhead;
        this.onActivity = onActivity;
        clock = scheduler.context().clock();
        budget = new MemoryBudget(allowance, bell::ring);
        resultBudget = new ResultBudget(() -> ResultBudget.PARTS * allowance.getAsLong());
        lastRecordAt = clock.nanos();
    }

    /** Wakes the member's thread. Safe without the lock. */
    Doorbell bell() {
        return bell;
    }

    MemoryBudget budget() {
        return budget;
    }

    ResultBudget resultBudget() {
        return resultBudget;
    }

    List<PartitionPipeline> pipelines() {
        return Collections.unmodifiableList(pipelines);
    }

    Map<String, Long> consumedByTopic() {
        return Map.copyOf(consumedByTopic);
    }

    /** Safe without the lock. */
    long lastRecordAt() {
        return lastRecordAt;
    }

    void add(PartitionPipeline pipeline) {
        pipelines.add(pipeline);
        onActivity.run();
    }

    void remove(PartitionPipeline pipeline) {
        pipelines.remove(pipeline);
        starving.remove(pipeline);
    }

    /** Ends the member's thread. */
    void close() {
        closed = true;
        bell.ring();
    }

    /** Safe without the lock. */
    boolean isClosed() {
        return closed;
    }

    /** Whether the last chunk was no larger than this, and left more bytes in its feed. */
    boolean hasBacklog(long largestChunk) {
        return backlog && lastChunkBytes <= largestChunk;
    }

    boolean wantsRecords(PartitionPipeline pipeline) {
        return pipeline.loader().wantsRecords(readAhead.getAsInt());
    }

    /** Since when the partition that has waited longest for room has done so, or {@link Clock#NEVER}. */
    long starvingSince() {
        return starving.isEmpty() ? Clock.NEVER : starving.iterator().next().starvingSince();
    }

    /** When a partition that had waited for room last got it. */
    long starvingServedAt() {
        return starvingServedAt;
    }

    /** For every change of a queue: wakes a resting thread once the queue has used half of what it had in hand. */
    void review(PartitionPipeline pipeline) {
        if (resting && pipeline.needsAttention(readAhead.getAsInt() / 2 + 1)) {
            if (pipeline.queue().hasRoom()) {
                resting = false;
                bell.ring();
            } else {
                budget.awaitRoom();
            }
        }
    }

    /** For the member's thread. Null if no partition has both bytes and a use for them, and it may then rest. */
    @Nullable
    Loan lend() {
        PartitionPipeline pipeline = pickStarving();
        if (pipeline == null) {
            pipeline = pickInTurn(readAhead.getAsInt(), false);
        }
        resting = pipeline == null;
        return lend(pipeline);
    }

    /** For a thread that reads ahead until so many bytes are held, in partitions where all goes well. */
    @Nullable
    Loan lendAhead(long bytes) {
        if (closed || budget.used() >= bytes || !starving.isEmpty()) {
            return null;
        }
        PartitionPipeline pipeline = pickInTurn(Integer.MAX_VALUE, true);
        backlog = pipeline != null;
        return lend(pipeline);
    }

    private @Nullable Loan lend(@Nullable PartitionPipeline pipeline) {
        if (pipeline == null) {
            return null;
        }
        pipeline.reader().beginDecoding();
        return new Loan(pipeline, pipeline.reader().feed(), budget.emptyChunk());
    }

    private @Nullable PartitionPipeline pickStarving() {
        if (!starving.isEmpty()) {
            for (PartitionPipeline pipeline : List.copyOf(starving)) {
                if (mayRead(pipeline, readAhead.getAsInt())) {
                    starvingServedAt = clock.nanos();
                    return pipeline;
                }
            }
        }
        return null;
    }

    private @Nullable PartitionPipeline pickInTurn(int enough, boolean onlyUntroubled) {
        for (int left = pipelines.size(); left > 0; left--) {
            turn = turn + 1 >= pipelines.size() ? 0 : turn + 1;
            PartitionPipeline pipeline = pipelines.get(turn);
            if (!(onlyUntroubled && pipeline.queue().histories().size() > 0) && mayRead(pipeline, enough)) {
                return pipeline;
            }
        }
        return null;
    }

    private boolean mayRead(PartitionPipeline pipeline, int enough) {
        PartitionQueue queue = pipeline.queue();
        boolean hasBytes = pipeline.prepareToRead(enough, clock);
        boolean refused = hasBytes && !queue.hasRoom();
        if (refused) {
            budget.awaitRoom();
        }
        if (refused && queue.isWithinShare() && !queue.hasWork()) {
            if (starving.add(pipeline)) {
                pipeline.setStarvingSince(clock.nanos());
                onActivity.run();
            }
        } else if (pipeline.starvingSince() != Clock.NEVER) {
            starving.remove(pipeline);
            pipeline.setStarvingSince(Clock.NEVER);
        }
        return hasBytes && !refused;
    }

    /**
     * Decodes without the lock, and then takes it to admit the chunk. Returns false if the batch could not be read.
     *
     * @param lastResort whether no other decoder could do better with such a batch
     */
    boolean decode(BatchDecoder decoder, Loan loan, boolean lastResort) {
        FeedReader reader = loan.pipeline().reader();
        try {
            boolean read = decoder.read(loan.feed(), loan.chunk().block());
            loan.chunk().prepare(loan.pipeline().loader().hashesKeys());
            scheduler.lock().execute(() -> admit(loan, read));
            return true;
        } catch (BadBatchException e) {
            scheduler.lock().execute(() -> {
                backlog = false;
                if (lastResort) {
                    reader.decodedBadly(e, clock.nanos());
                    onActivity.run();
                } else {
                    reader.decodedNothing();
                }
            });
            return false;
        }
    }

    private void admit(Loan loan, boolean read) {
        PartitionPipeline pipeline = loan.pipeline();
        backlog = loan.feed().hasData();
        lastChunkBytes = loan.chunk().block().retainedBytes();
        if (!read) {
            pipeline.reader().decodedNothing();
            budget.recycle(loan.chunk());
            return;
        }
        long now = clock.nanos();
        int fresh = pipeline.admit(loan.chunk(), now);
        if (fresh > 0) {
            lastRecordAt = now;
            consumedByTopic.merge(pipeline.queue().partition().topic(), (long) fresh, Long::sum);
        }
        scheduler.reconsiderHolding();
        onActivity.run();
    }
}
