package io.penstock.internal.dispatch.schedule;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Wakes one thread. A bare park permit would not do: any lock that the thread takes meanwhile may use it up. */
final class Doorbell {

    private static final int YIELDS_BEFORE_SLEEP = 16;

    private volatile boolean rung;
    private volatile @Nullable Thread sleeper;

    void ring() {
        if (!rung) {
            rung = true;
            LockSupport.unpark(sleeper);
        }
    }

    /** As {@link #sleep}, for a ring that is likely to come sooner than a thread could sleep and be woken. */
    @SuppressWarnings("ThreadPriorityCheck") // For speed only: it sleeps afterwards.
    void doze() {
        for (int yields = 0; yields < YIELDS_BEFORE_SLEEP && !rung; yields++) {
            Thread.yield();
        }
        sleep();
    }

    /** Returns at once if the bell has rung since the last return. */
    void sleep() {
        sleeper = Thread.currentThread();
        while (!rung) {
            // An interrupt was meant for a listener call that has ended, and would keep park from blocking.
            Thread.interrupted();
            LockSupport.park(this);
        }
        sleeper = null;
        rung = false;
    }
}
