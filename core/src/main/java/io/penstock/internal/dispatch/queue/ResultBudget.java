package io.penstock.internal.dispatch.queue;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * One member's allowance for results that the broker has not stored. Most of it goes to whichever partitions ask first, and
 * the rest in equal shares, so that every partition can go on. Guarded by the scheduler's lock.
 */
public final class ResultBudget {

    /** Results get so many times the room of decoded records, since they gather for a whole transaction. */
    public static final int PARTS = 2;

    private static final int SHARED_FRACTION = 8;

    /** A transaction is due when so much is new, which leaves room for what comes while it runs. */
    private static final int PLENTY_FRACTION = 3;

    private final LongSupplier allowance;
    private final List<Runnable> waiters = new ArrayList<>();
    private int outboxes;
    private long bytes;
    private long unsealedBytes;
    private long results;

    /** The allowance may change at any time. */
    public ResultBudget(LongSupplier allowance) {
        this.allowance = allowance;
    }

    public long used() {
        return bytes;
    }

    public long waitingResults() {
        return results;
    }

    void opened() {
        outboxes++;
    }

    void closed() {
        outboxes--;
    }

    /** Returns whether this has made plenty of results wait for their first attempt. */
    boolean charge(long moreBytes, int moreResults) {
        long plenty = allowance.getAsLong() / PLENTY_FRACTION;
        bytes += moreBytes;
        results += moreResults;
        unsealedBytes += moreBytes;
        return unsealedBytes >= plenty && unsealedBytes - moreBytes < plenty;
    }

    void sealed(long sealedBytes) {
        unsealedBytes -= sealedBytes;
    }

    void release(long fewerBytes, int fewerResults) {
        bytes -= fewerBytes;
        results -= fewerResults;
        List<Runnable> waiting = List.copyOf(waiters);
        waiters.clear();
        waiting.forEach(Runnable::run);
    }

    /** Whether an outbox that holds so much may take more. */
    boolean hasRoomBeside(long ownBytes) {
        long all = allowance.getAsLong();
        long reserve = all / SHARED_FRACTION;
        return bytes < all - reserve || ownBytes <= reserve / Math.max(1, outboxes);
    }

    /** Runs the waiter once, when bytes are next given back. */
    void awaitRoom(Runnable waiter) {
        waiters.add(waiter);
    }
}
