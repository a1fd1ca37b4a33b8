package io.penstock.internal.dispatch.time;

import java.time.Duration;
import java.util.concurrent.Executor;

/** One thread that runs short tasks, at once or after a delay. It ignores them after its shutdown. */
public interface Timers extends Executor {

    Timer after(long nanos, Runnable task);

    void shutdown();

    /** Tasks without a delay run in the order in which they were given. */
    @Override
    default void execute(Runnable task) {
        after(0, task);
    }

    default void every(Duration period, Runnable task) {
        after(period.toNanos(), () -> {
            task.run();
            every(period, task);
        });
    }

    /** A task that is waiting for its time. */
    interface Timer {

        void cancel();
    }
}
