package io.penstock.internal.dispatch.schedule;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs a task on the control thread a while after it was first asked for, so that an idle listener has no ticks. */
public final class Alarm {

    private final Control control;
    private final long delayNanos;
    private final Runnable task;
    private final AtomicBoolean set = new AtomicBoolean();

    public Alarm(Control control, Duration delay, Runnable task) {
        this.control = control;
        this.delayNanos = delay.toNanos();
        this.task = task;
    }

    /** Cheap when the alarm is set already. */
    public void set() {
        if (!set.get() && set.compareAndSet(false, true)) {
            control.after(delayNanos, () -> {
                set.set(false);
                task.run();
            });
        }
    }
}
