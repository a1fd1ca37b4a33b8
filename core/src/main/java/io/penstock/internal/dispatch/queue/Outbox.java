package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.produce.DeadLetter;
import io.penstock.internal.dispatch.produce.ResultSize;
import io.penstock.internal.dispatch.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The results of one partition's finished records, in the order in which those finished, until the broker has them. A
 * record's results enter in the step that finishes it, so progress that is taken together with a {@link #seal} covers
 * exactly the sealed results. It outlives a seek. Guarded by the scheduler's lock.
 */
public final class Outbox {

    /** Whoever takes the results to the broker. */
    public interface Carrier {

        /**
         * There is something new. This is called under the lock, and must not block.
         *
         * @param plenty whether calls will soon have to wait for room
         */
        void resultsWait(boolean plenty);

        /**
         * Sends results whose record is not finished, after all that are in the outbox now. Safe on any thread.
         *
         * @return whether the broker has them. The future fails if it refuses one
         */
        CompletableFuture<Boolean> tryOut(List<ProducerRecord<byte[], byte[]>> results);
    }

    private static final class Part {

        private final List<ProducerRecord<byte[], byte[]>> results = new ArrayList<>();
        private long bytes;
        private int letters;
        private long records;
        private long lowestOffset = Long.MAX_VALUE;
        private long highestOffset = -1;

        private void addAll(Part later) {
            results.addAll(later.results);
            bytes += later.bytes;
            letters += later.letters;
            records += later.records;
            lowestOffset = Math.min(lowestOffset, later.lowestOffset);
            highestOffset = Math.max(highestOffset, later.highestOffset);
        }
    }

    private final ResultBudget budget;
    private final Carrier carrier;

    /** What has been handed to the carrier, and what has come since. */
    private Part sealed = new Part();

    private Part fresh = new Part();

    private Runnable observer = () -> {};
    private boolean full;
    private boolean closed;
    private long triedSince = Clock.NEVER;
    private @Nullable String problem;
    private @Nullable Setback setback;

    public Outbox(ResultBudget budget, Carrier carrier) {
        this.budget = budget;
        this.carrier = carrier;
        budget.opened();
    }

    /** Safe without the lock. */
    public Carrier carrier() {
        return carrier;
    }

    /** The observer is run when it has room again. */
    void observe(Runnable onRoom) {
        observer = onRoom;
    }

    /** Takes the results that these records carry. */
    void collect(TakenRecords records, int from, int to) {
        long bytesBefore = fresh.bytes;
        int countBefore = fresh.results.size();
        for (int i = from; i < to; i++) {
            QueuedRecord record = records.get(i);
            List<ProducerRecord<byte[], byte[]>> results = record.takeResults();
            if (results != null && !closed) {
                add(results, record.offset());
            }
        }
        if (fresh.results.size() > countBefore) {
            boolean plenty = budget.charge(fresh.bytes - bytesBefore, fresh.results.size() - countBefore);
            if (!full) {
                lookForRoom();
            }
            if (plenty || countBefore == 0) {
                carrier.resultsWait(plenty);
            }
        }
    }

    private void add(List<ProducerRecord<byte[], byte[]>> results, long offset) {
        for (int i = 0; i < results.size(); i++) {
            ProducerRecord<byte[], byte[]> result = results.get(i);
            fresh.results.add(result);
            fresh.bytes += ResultSize.onHeap(result);
            fresh.letters += result instanceof DeadLetter ? 1 : 0;
        }
        fresh.records++;
        fresh.lowestOffset = Math.min(fresh.lowestOffset, offset);
        fresh.highestOffset = Math.max(fresh.highestOffset, offset);
    }

    private void lookForRoom() {
        full = !closed && !budget.hasRoomBeside(sealed.bytes + fresh.bytes);
        if (full) {
            budget.awaitRoom(() -> {
                lookForRoom();
                observer.run();
            });
        }
    }

    /** Whether no further call may start. */
    public boolean isFull() {
        return full;
    }

    /** Whether nothing waits, and the last attempt has succeeded. */
    public boolean isSettled() {
        return triedSince == Clock.NEVER && fresh.results.isEmpty();
    }

    /** Begins an attempt, and returns all that waits. The list stays as it is until the attempt has ended. */
    public List<ProducerRecord<byte[], byte[]>> seal(long now) {
        triedSince = Math.min(triedSince, now);
        budget.sealed(fresh.bytes);
        if (sealed.records == 0) {
            sealed = fresh;
        } else {
            sealed.addAll(fresh);
        }
        fresh = new Part();
        return Collections.unmodifiableList(sealed.results);
    }

    /** The attempt has succeeded. Returns how many results it stored, without dead letters. */
    public int stored() {
        Part gone = sealed;
        sealed = new Part();
        triedSince = Clock.NEVER;
        problem = null;
        budget.release(gone.bytes, gone.results.size());
        return gone.results.size() - gone.letters;
    }

    /** The attempt has failed, but for these results. Returns how many of them were its own. */
    public int failed(String why, Set<ProducerRecord<byte[], byte[]>> stored) {
        problem = why;
        int before = sealed.results.size();
        if (!stored.isEmpty()) {
            sealed.results.removeIf(stored::contains);
            budget.release(0, before - sealed.results.size());
        }
        return before - sealed.results.size();
    }

    /** Drops all that waits and all that still comes, since the records will be delivered again. */
    public void close() {
        if (!closed) {
            closed = true;
            budget.sealed(fresh.bytes);
            budget.closed();
            Part unsent = fresh;
            fresh = new Part();
            budget.release(unsent.bytes, unsent.results.size());
            stored();
        }
    }

    /** Since when attempts have been under way without a success, or {@link Clock#NEVER}. */
    public long triedSince() {
        return triedSince;
    }

    /** Why the last attempt has failed. */
    public @Nullable String problem() {
        return problem;
    }

    /** Why earlier results of the partition were dropped, until their records have been committed after all. */
    public @Nullable Setback setback() {
        return setback;
    }

    public void setSetback(@Nullable Setback latest) {
        setback = latest;
    }

    /** The highest offset among the records of the last attempt, or -1. */
    public long highestTriedOffset() {
        return sealed.highestOffset;
    }

    /** How many records, or batches, have results here. */
    public long records() {
        return sealed.records + fresh.records;
    }

    /** The lowest of their offsets, or {@link Long#MAX_VALUE}. */
    public long lowestOffset() {
        return Math.min(sealed.lowestOffset, fresh.lowestOffset);
    }
}
