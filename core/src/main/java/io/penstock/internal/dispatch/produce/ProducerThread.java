package io.penstock.internal.dispatch.produce;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A thread that may block in a Kafka producer, and that exists only while there is work. Kafka's {@code flush} never
 * returns if the producer's own thread has died, so it can be interrupted. The interrupt is guarded by this object's
 * monitor.
 */
final class ProducerThread {

    /** An unused producer would keep its buffers, and reconnect all through an outage. */
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final ExecutorService thread;
    private final ScheduledExecutorService timer;
    private final Runnable disconnect;

    private @Nullable Thread running;
    private boolean closed;

    // Owned by the thread.
    private final IdleTimer idle;

    /** The last argument runs on the thread, when it has been idle for a while and at its close. */
    ProducerThread(ExecutorService thread, ScheduledExecutorService timer, Runnable disconnect) {
        this.thread = thread;
        this.timer = timer;
        this.disconnect = disconnect;
        idle = new IdleTimer(timer, IDLE_NANOS, thread, disconnect);
    }

    <T extends @Nullable Object> CompletableFuture<T> run(Supplier<T> task) {
        return CompletableFuture.supplyAsync(
                () -> {
                    begin();
                    try {
                        return task.get();
                    } finally {
                        end();
                    }
                },
                thread);
    }

    private synchronized void begin() {
        running = Thread.currentThread();
    }

    private synchronized void end() {
        running = null;
        Thread.interrupted();
        idle.used();
    }

    /** For the thread itself: runs a step that is interrupted if it takes too long. */
    void within(Duration limit, Runnable step) {
        AtomicBoolean over = new AtomicBoolean();
        Future<?> alarm = timer.schedule(() -> interruptUnless(over), limit.toNanos(), TimeUnit.NANOSECONDS);
        try {
            step.run();
        } finally {
            alarm.cancel(false);
            synchronized (this) {
                over.set(true);
                Thread.interrupted();
            }
        }
    }

    private synchronized void interruptUnless(AtomicBoolean over) {
        if (running != null && !over.get()) {
            running.interrupt();
        }
    }

    synchronized boolean isClosed() {
        return closed;
    }

    /** Interrupts the task that is running. */
    synchronized CompletableFuture<Void> close() {
        closed = true;
        interruptUnless(new AtomicBoolean());
        CompletableFuture<Void> disconnected = CompletableFuture.runAsync(disconnect, thread);
        thread.shutdown();
        return disconnected;
    }
}
