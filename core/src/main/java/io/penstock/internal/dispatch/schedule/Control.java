package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.support.PenstockThreads;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A listener's control thread, which runs timers, commits and hand-overs. It never blocks and never runs user code. It
 * keeps the JVM alive while the listener runs, and ignores tasks after its shutdown.
 */
public final class Control implements Executor {

    private final ScheduledThreadPoolExecutor executor;
    private final Consumer<Throwable> onFault;

    public Control(String listenerId, PenstockThreads threads, Consumer<Throwable> onFault) {
        this.onFault = onFault;
        executor = threads.timer(listenerId + "-control", false);
    }

    @Override
    public void execute(Runnable task) {
        after(0, task);
    }

    public Future<?> after(long nanos, Runnable task) {
        return executor.schedule(() -> guarded(task), nanos, TimeUnit.NANOSECONDS);
    }

    public void every(Duration period, Runnable task) {
        executor.scheduleWithFixedDelay(() -> guarded(task), period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void guarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            onFault.accept(e);
        }
    }

    public void shutdown() {
        executor.shutdown();
    }
}
