package io.penstock.internal.fetch;

import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.BufferPool;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * The bytes that fetching may hold: reserved for requests in flight, or received and not yet read. The engine thread
 * reserves; any thread releases.
 */
public final class FetchBudget {

    /**
     * After this long, the unread rest of a mostly read response is unlikely to be read soon, and only ties up its
     * buffer.
     */
    static final long WASTED_AFTER_MS = 500;

    /** The bytes charged for the objects that hold a response, so that many tiny responses also fill the budget. */
    private static final int RESPONSE_OVERHEAD = 256;

    private final LongSupplier limit;
    private final AtomicLong used = new AtomicLong();
    private final BufferPool pool;
    private final Runnable wakeEngine;
    private volatile boolean engineWaits;
    private boolean shortOfRoom;

    public FetchBudget(LongSupplier limit, Runnable wakeEngine) {
        this.limit = limit;
        this.wakeEngine = wakeEngine;
        this.pool = new BufferPool(limit, used::get);
    }

    public BufferPool pool() {
        return pool;
    }

    public long used() {
        return used.get();
    }

    long limit() {
        return limit.getAsLong();
    }

    /** Whether a release must wake the engine, because some partition waits for room. */
    void wakeOnRelease(boolean wake) {
        engineWaits = wake;
    }

    boolean tryReserve(long bytes) {
        long now = used.get();
        shortOfRoom = now > 0 && now + bytes > limit();
        if (shortOfRoom) {
            return false;
        }
        used.addAndGet(bytes);
        return true;
    }

    /** Whether the last reservation was refused. */
    boolean isShortOfRoom() {
        return shortOfRoom;
    }

    void unreserve(long bytes) {
        used.addAndGet(-bytes);
    }

    /** Charges a received buffer until the returned hold, and every share taken from it, has been released. */
    Hold hold(ByteBuffer buffer, long now) {
        return new Hold(buffer, buffer.capacity(), now);
    }

    /** Charges a copy on the heap that has a single owner. */
    FetchedBatches.Storage holdCopy(int bytes) {
        Hold hold = new Hold(ByteBuffer.allocate(0), bytes, LoopClock.NEVER);
        hold.share(bytes);
        hold.release(0);
        return hold;
    }

    /** One response's buffer, shared by its partitions. */
    final class Hold implements FetchedBatches.Storage {

        private final ByteBuffer buffer;
        private final long charge;
        private final long receivedAt;
        private final AtomicInteger shares = new AtomicInteger(1);
        private final AtomicLong liveBytes = new AtomicLong();

        private Hold(ByteBuffer buffer, int bytes, long receivedAt) {
            this.buffer = buffer;
            this.charge = (long) bytes + RESPONSE_OVERHEAD;
            this.receivedAt = receivedAt;
            used.addAndGet(charge);
        }

        void share(int bytes) {
            shares.incrementAndGet();
            liveBytes.addAndGet(bytes);
        }

        @Override
        public void release(int bytes) {
            liveBytes.addAndGet(-bytes);
            if (shares.decrementAndGet() == 0) {
                pool.release(buffer);
                used.addAndGet(-charge);
            }
            if (engineWaits) {
                wakeEngine.run();
            }
        }

        @Override
        public boolean isMostlyWasted(long now) {
            return now - WASTED_AFTER_MS >= receivedAt && liveBytes.get() < charge / 2 - RESPONSE_OVERHEAD;
        }
    }
}
