package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.offsets.Marks;
import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.record.BatchDecoder;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Brings one member's records in: picks a partition that needs some and has room, decodes a chunk, and admits it. The
 * member's {@link Poller} thread drives it, and at times a {@link DecodeAhead}, never on the same partition at once. Public methods take the scheduler's lock.
 */
public final class Intake {

    /** Decoded records that the pool keeps in hand, enough to cover the poller's waking up. */
    private static final int READ_AHEAD = 8192;

    final Scheduler scheduler;
    final Doorbell bell = new Doorbell();
    final List<Claim> claims = new ArrayList<>();
    final Budget budget;
    final Runnable onProgress;

    private final ListenerContext context;
    private final BiFunction<TopicPartition, Position, CompletableFuture<Void>> seeks;
    private final ToLongFunction<TopicPartition> endOffsets;
    private final Map<String, Long> consumedByTopic = new HashMap<>();
    private final boolean keyed;
    private int turn;
    private boolean backlog;
    private long lastChunkBytes;
    private boolean starved;
    private boolean resting;
    private volatile boolean closed;
    private volatile long lastRecordAt = System.nanoTime();

    /**
     * Joins the scheduler.
     *
     * @param onProgress hears, under the lock, that a claim has something to commit
     * @param endOffsets where to stop reading
     */
    public Intake(
            Scheduler scheduler,
            LongSupplier maxBytes,
            Runnable onProgress,
            BiFunction<TopicPartition, Position, CompletableFuture<Void>> seeks,
            ToLongFunction<TopicPartition> endOffsets) {
        this.scheduler = scheduler;
        this.onProgress = onProgress;
        this.seeks = seeks;
        this.endOffsets = endOffsets;
        context = scheduler.context;
        budget = new Budget(maxBytes, claims, bell);
        keyed = context.pooled && context.settings.ordering() == Ordering.KEY;
        scheduler.locked(() -> scheduler.intakes.add(this));
    }

    /** The claim is held back until it is opened. */
    public Claim claim(PartitionFeed feed, @Nullable Marks marks) {
        return scheduler.read(() -> {
            Claim claim = new Claim(this, feed, marks);
            claims.add(claim);
            scheduler.watch.start();
            return claim;
        });
    }

    /** Some feed has new bytes. Needs no lock. */
    public void wake() {
        bell.ring();
    }

    public long bytes() {
        return scheduler.read(budget::used);
    }

    public Map<String, Long> consumedByTopic() {
        return scheduler.read(() -> Map.copyOf(consumedByTopic));
    }

    /** By {@link System#nanoTime}. */
    public long lastRecordAt() {
        return lastRecordAt;
    }

    void remove(Claim claim) {
        claims.remove(claim);
    }

    void close() {
        closed = true;
        bell.ring();
    }

    boolean isClosed() {
        return closed;
    }

    CompletableFuture<Void> seek(TopicPartition partition, Position position) {
        return seeks.apply(partition, position);
    }

    /** Whether the last chunk was no larger than this, and left more bytes in its feed. */
    boolean hasBacklog(long largestChunk) {
        return backlog && lastChunkBytes <= largestChunk;
    }

    /** Whether a partition within its share was last refused because others hold the whole budget. */
    boolean isStarved() {
        return starved && budget.isExhausted();
    }

    boolean wantsMore(Claim claim) {
        return needsRecords(claim, readAhead()) && claim.memory.hasRoom();
    }

    private boolean needsRecords(Claim claim, int wanted) {
        return claim.backlog.fresh() < wanted
                && claim.mayRun()
                && claim.source.isReadable()
                && !(claim.shed && claim.memory.bytes() > 0);
    }

    /** For each partition. */
    private int readAhead() {
        int call = context.batches ? context.settings.batchMaxSize() : 1;
        if (!context.pooled) {
            return call;
        }
        long all = Math.max(READ_AHEAD, 2L * call * context.controls.workers());
        return (int) Math.min(Integer.MAX_VALUE, Math.max(call, all / Math.max(1, scheduler.runnableClaims())));
    }

    /** Wakes a resting poller once the claim has used half of what it had in hand. */
    void nudge(Claim claim) {
        if (resting
                && (claim.feed().hasData() || claim.feed().isPaused())
                && needsRecords(claim, readAhead() / 2 + 1)) {
            if (claim.memory.hasRoom()) {
                resting = false;
                bell.ring();
            } else {
                budget.awaitRoom();
            }
        }
    }

    /** Decodes one chunk, without the lock. Returns false if no partition has both bytes and a use for them. */
    boolean step(BatchDecoder decoder) {
        Loan loan = scheduler.<@Nullable Loan>read(() -> {
            Claim claim = pick(readAhead(), true);
            resting = claim == null;
            return lend(claim);
        });
        if (loan == null) {
            return false;
        }
        try {
            decode(decoder, loan);
        } catch (BadBatchException e) {
            scheduler.locked(() -> {
                loan.claim().decoding = false;
                loan.claim().source.readBadly(e);
            });
        }
        return true;
    }

    /** As {@link #step}, for {@link DecodeAhead}: until so many bytes are held, and leaving bad batches to the poller. */
    boolean stepAhead(BatchDecoder decoder, long bytes) {
        Loan loan = scheduler.<@Nullable Loan>read(() -> {
            if (closed || budget.used() >= bytes) {
                return null;
            }
            Claim claim = pick(Integer.MAX_VALUE, false);
            backlog = claim != null;
            return lend(claim);
        });
        if (loan == null) {
            return false;
        }
        try {
            decode(decoder, loan);
            return true;
        } catch (BadBatchException e) {
            scheduler.locked(() -> {
                loan.claim().decoding = false;
                backlog = false;
            });
            return false;
        } finally {
            // The poller may have passed over this partition, and gone to sleep.
            bell.ring();
        }
    }

    /** What one thread may work on without the lock. */
    private record Loan(Claim claim, PartitionFeed feed, Chunk chunk) {}

    private @Nullable Loan lend(@Nullable Claim claim) {
        if (claim == null) {
            return null;
        }
        claim.decoding = true;
        return new Loan(claim, claim.feed(), budget.emptyChunk());
    }

    private void decode(BatchDecoder decoder, Loan loan) {
        boolean read = decoder.read(loan.feed(), loan.chunk().block);
        loan.chunk().prepare(loan.claim(), keyed);
        scheduler.locked(() -> admit(loan.claim(), loan.chunk(), read));
    }

    private @Nullable Claim pick(int wanted, boolean evenIfTroubled) {
        starved = false;
        for (int left = claims.size(); left > 0; left--) {
            turn = turn + 1 >= claims.size() ? 0 : turn + 1;
            Claim claim = claims.get(turn);
            if (claim.decoding || !(evenIfTroubled || claim.memory.troubled().isEmpty())) {
                continue;
            }
            PartitionFeed feed = claim.feed();
            claim.source.followJump();
            if ((feed.hasData() || feed.isPaused()) && needsRecords(claim, wanted)) {
                if (claim.memory.hasRoom()) {
                    feed.setPaused(false);
                    if (feed.hasData()) {
                        return claim;
                    }
                } else {
                    budget.awaitRoom();
                    starved |= claim.memory.bytes() <= budget.share();
                }
            }
        }
        if (starved) {
            scheduler.watch.start();
        }
        return null;
    }

    private void admit(Claim claim, Chunk chunk, boolean read) {
        claim.decoding = false;
        backlog = claim.feed().hasData();
        lastChunkBytes = chunk.block.retainedBytes();
        if (!read || claim.retired) {
            budget.recycle(chunk);
            return;
        }
        claim.source.readWell();
        chunk.register(claim.tracker, endOffsets.applyAsLong(claim.partition()));
        if (chunk.size == 0) {
            // Only markers, aborted or inherited records, which the commit must pass.
            claim.changed();
            budget.recycle(chunk);
            return;
        }
        chunk.references = chunk.size + 1;
        chunk.admittedAt = System.nanoTime();
        lastRecordAt = chunk.admittedAt;
        consumedByTopic.merge(claim.partition().topic(), (long) chunk.size, Long::sum);
        claim.memory.hold(chunk);
        claim.backlog.add(chunk);
        claim.moving = true;
        scheduler.admitted(claim);
    }
}
