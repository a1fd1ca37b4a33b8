package io.penstock.internal.dispatch.time;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs a task at the earliest of the times asked for. Guarded by its owner's lock, under which the task runs too. */
public final class EarliestAlarm {

    private final Clock clock;
    private final Timers timers;
    private final Executor underLock;
    private final Runnable task;
    private Timers.@Nullable Timer timer;
    private long dueAt = Clock.NEVER;

    public EarliestAlarm(Clock clock, Timers timers, Executor underLock, Runnable task) {
        this.clock = clock;
        this.timers = timers;
        this.underLock = underLock;
        this.task = task;
    }

    /** The task may run earlier than this, and must then ask again. */
    public void setFor(long time) {
        if (time < dueAt) {
            if (timer != null) {
                timer.cancel();
            }
            dueAt = time;
            timer = timers.after(time - clock.nanos(), () -> underLock.execute(() -> ring(time)));
        }
    }

    private void ring(long time) {
        // A timer that was already waiting for the lock when it was cancelled still comes here.
        if (time == dueAt) {
            dueAt = Clock.NEVER;
            timer = null;
            task.run();
        }
    }
}
