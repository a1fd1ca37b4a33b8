package io.penstock.internal.dispatch.time;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs a task a fixed while after it was first asked for, so that an idle listener has no ticks. Safe on any thread. */
public final class Alarm {

    private final Timers timers;
    private final long delayNanos;
    private final Runnable task;
    private final AtomicBoolean set = new AtomicBoolean();

    public Alarm(Timers timers, Duration delay, Runnable task) {
        this.timers = timers;
        this.delayNanos = delay.toNanos();
        this.task = task;
    }

    /** Cheap when the alarm is set already. */
    public void set() {
        if (!set.get() && set.compareAndSet(false, true)) {
            timers.after(delayNanos, () -> {
                set.set(false);
                task.run();
            });
        }
    }
}
