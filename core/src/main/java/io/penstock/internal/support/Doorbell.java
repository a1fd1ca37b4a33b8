package io.penstock.internal.support;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Wakes one thread. Any thread may ring. A bare park permit would not do, because any lock that the sleeper takes meanwhile
 * may use it up.
 */
public final class Doorbell {

    private volatile boolean rung;
    private volatile @Nullable Thread sleeper;

    public void ring() {
        if (!rung) {
            rung = true;
            LockSupport.unpark(sleeper);
        }
    }

    public boolean hasRung() {
        return rung;
    }

    /** Returns when the bell has rung since the last return, when the time is up, or when the thread is interrupted. */
    public boolean await(long nanos) {
        long start = System.nanoTime();
        sleeper = Thread.currentThread();
        for (long left = nanos;
                !rung && left > 0 && !Thread.currentThread().isInterrupted();
                left = nanos - (System.nanoTime() - start)) {
            LockSupport.parkNanos(this, left);
        }
        sleeper = null;
        if (!rung) {
            return false;
        }
        rung = false;
        return true;
    }
}
