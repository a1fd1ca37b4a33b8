package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.outcome.Delivery;
import io.penstock.internal.dispatch.outcome.Outcomes;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.TakenRecords;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The calls that one thread has taken in one go: a batch for one call, or records for a series of calls. Each thread has
 * one and refills it.
 *
 * <p>The thread claims each call through an atomic counter, and needs no lock. A claim says that the calls before it have
 * succeeded, so the holder of the lock can finish those, or close the run and take the rest back, while a call blocks.
 */
final class CallRun {

    private static final VarHandle CLAIMS = claimsHandle();
    private static final int CLOSED = Integer.MIN_VALUE;

    private final boolean batch;
    private final boolean mixesPartitions;
    private final ThreadHost.CallingThread thread;
    private final TakenRecords records = new TakenRecords();
    private final List<Portion> portions = new ArrayList<>();

    private boolean active;
    private boolean closed;
    private boolean slow;
    private boolean retry;
    private boolean interrupted;
    private long beganAt;
    private long currentCallSeenAt;
    /** The records before this one have been finished. */
    private int settled;

    @SuppressWarnings("UnusedVariable") // Reached through CLAIMS.
    private volatile int claims;

    /** The consecutive records that came from one queue. */
    record Portion(PartitionQueue queue, int from, int to) {}

    CallRun(boolean batch, boolean mixesPartitions, ThreadHost.CallingThread thread) {
        this.batch = batch;
        this.mixesPartitions = mixesPartitions;
        this.thread = thread;
    }

    private static VarHandle claimsHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(CallRun.class, "claims", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    // Filling it.

    void beginFilling(long serial, int maxRecords, boolean newRecords, boolean retries) {
        records.begin(serial, maxRecords, newRecords, retries);
        portions.clear();
    }

    /**
     * A series of calls keeps to one partition, whose records are close together in memory. So does a batch that has
     * results, since those are committed or dropped with one partition.
     */
    boolean wantsMore() {
        return records.room() > 0 && (mixesPartitions || records.size() == 0);
    }

    void takeFrom(PartitionQueue queue) {
        int before = records.size();
        queue.take(records);
        if (records.size() > before) {
            portions.add(new Portion(queue, before, records.size()));
            if (batch && !queue.isSequential()) {
                records.sortFrom(before);
            }
        }
    }

    void activate(long now) {
        active = true;
        retry = records.get(0).attempt() > 1;
        closed = false;
        interrupted = false;
        settled = 0;
        beganAt = now;
        currentCallSeenAt = now;
        CLAIMS.set(this, 0);
    }

    // For its own thread, without the lock.

    boolean isBatch() {
        return batch;
    }

    int size() {
        return records.size();
    }

    QueuedRecord record(int i) {
        return records.get(i);
    }

    void markFiltered(int i) {
        records.markFiltered(i);
    }

    List<Portion> portions() {
        return portions;
    }

    /**
     * Returns false if the run has been closed. An interrupt is only ever sent to a closed run, so a flag that is set
     * before a successful claim was left by an earlier call.
     */
    boolean claimCall() {
        thread.clearInterrupt();
        return (int) CLAIMS.getAndAdd(this, 1) >= 0;
    }

    void clearInterrupt() {
        thread.clearInterrupt();
    }

    // Under the lock.

    /** Whether it has records that the scheduler has not settled. */
    boolean isActive() {
        return active;
    }

    /** Whether its call is for a record that has failed before. */
    boolean isRetry() {
        return retry;
    }

    long beganAt() {
        return beganAt;
    }

    /** When its current call was first seen running. */
    long currentCallSeenAt() {
        return currentCallSeenAt;
    }

    /** Whether it has outlasted its expected time, and no longer counts as using a processor. */
    boolean isSlow() {
        return slow;
    }

    void markSlow() {
        slow = true;
    }

    /** Whether its current call has been interrupted, so that a normal return proves nothing. */
    boolean wasInterrupted() {
        return interrupted;
    }

    void interrupt() {
        interrupted = true;
        thread.interrupt();
    }

    /** How many records belong to calls that have begun. */
    private int begun() {
        return closed ? size() : begun((int) CLAIMS.getVolatile(this));
    }

    private int begun(int calls) {
        return batch && calls > 0 ? size() : Math.min(calls, size());
    }

    /** How many records belong to calls before the last one begun, and so have succeeded. */
    int succeeded() {
        return batch ? 0 : Math.max(0, begun() - 1);
    }

    /** Whether closing it might give records back. */
    boolean hasMoreCalls() {
        return !batch && begun() < size();
    }

    /** The records of the last call begun. */
    List<Delivery> current() {
        int end = begun();
        if (!batch) {
            return end == 0 ? List.of() : List.of(delivery(end - 1));
        }
        return IntStream.range(0, end).mapToObj(this::delivery).toList();
    }

    private Delivery delivery(int i) {
        int portion = 0;
        while (portions.get(portion).to() <= i) {
            portion++;
        }
        return new Delivery(portions.get(portion).queue(), records.get(i));
    }

    /** Lets no further call begin, and gives up the records not begun, the last one first. */
    void close(Consumer<Delivery> notBegun) {
        if (!closed) {
            int begun = begun((int) CLAIMS.getAndSet(this, CLOSED));
            closed = true;
            while (size() > begun) {
                Delivery last = delivery(size() - 1);
                records.removeLast();
                notBegun.accept(last);
            }
        }
    }

    /** Finishes its records before this one, whose calls have succeeded. */
    void settleBefore(int end, Outcomes outcomes, long now) {
        if (end > settled) {
            int from = settled;
            settled = end;
            currentCallSeenAt = now;
            for (Portion portion : portions) {
                if (portion.from() < end && portion.to() > from) {
                    outcomes.succeeded(
                            portion.queue(),
                            records,
                            Math.max(from, portion.from()),
                            Math.min(end, portion.to()),
                            beganAt);
                }
            }
        }
    }

    void end() {
        active = false;
        slow = false;
        records.clear();
        portions.clear();
        // An interrupt is sent under the lock, and only for a call of this run.
        thread.clearInterrupt();
    }
}
