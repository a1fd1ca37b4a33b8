package io.penstock.internal.dispatch.produce;

import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Runs a task once something has not been used for a while. Guarded by its owner, to whom its executor brings each check. */
final class IdleTimer {

    private final ScheduledExecutorService timer;
    private final long idleNanos;
    private final Executor owner;
    private final Runnable onIdle;
    private long usedAt;
    private boolean waiting;

    IdleTimer(ScheduledExecutorService timer, long idleNanos, Executor owner, Runnable onIdle) {
        this.timer = timer;
        this.idleNanos = idleNanos;
        this.owner = owner;
        this.onIdle = onIdle;
    }

    void used() {
        usedAt = System.nanoTime();
        if (!waiting) {
            waiting = true;
            checkAfter(idleNanos);
        }
    }

    private void checkAfter(long nanos) {
        timer.schedule(() -> owner.execute(this::check), nanos, TimeUnit.NANOSECONDS);
    }

    private void check() {
        long left = usedAt + idleNanos - System.nanoTime();
        waiting = left > 0;
        if (waiting) {
            checkAfter(left);
        } else {
            onIdle.run();
        }
    }
}
