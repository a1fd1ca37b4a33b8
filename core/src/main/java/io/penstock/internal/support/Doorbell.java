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

    /**
     * Waits until the bell has rung since the last wait, the time is up, or the thread is interrupted.
     *
     * @return whether the bell had rung
     */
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
