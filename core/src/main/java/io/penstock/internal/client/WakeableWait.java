package io.penstock.internal.client;

import io.penstock.internal.support.Doorbell;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;

/** Where the caller's thread sleeps. Any thread may {@link #signal} or {@link #wakeup}. */
final class WakeableWait {

    private final AtomicBoolean wakeupAsked = new AtomicBoolean();
    private final Doorbell doorbell = new Doorbell();
    private boolean wakeable = true;

    /** Something has changed that the caller may be waiting for. */
    void signal() {
        doorbell.ring();
    }

    void wakeup() {
        wakeupAsked.set(true);
        signal();
    }

    /** The wakeup that ended a poll loop must not also abort the last commit. */
    void ignoreWakeups() {
        wakeable = false;
    }

    void throwIfAborted() {
        if (wakeable && wakeupAsked.get() && wakeupAsked.getAndSet(false)) {
            throw new WakeupException();
        }
        if (Thread.interrupted()) {
            throw new InterruptException(new InterruptedException());
        }
    }

    /** Sleeps until a signal or an interrupt, or for this long. A signal since the last sleep ends it at once. */
    void sleep(long nanos) {
        doorbell.await(nanos);
    }

    /** Waits for a future that has a deadline of its own. The request goes on if the wait is aborted. */
    <T> T await(CompletableFuture<T> future) {
        return await(future, () -> {});
    }

    /** As the other {@code await}, and runs {@code meanwhile} before each sleep. */
    <T> T await(CompletableFuture<T> future, Runnable meanwhile) {
        future.whenComplete((value, error) -> signal());
        throwIfAborted();
        while (!future.isDone()) {
            meanwhile.run();
            // The future is checked again, because a wait inside the task just run may have used up its signal.
            sleep(future.isDone() ? 0 : Long.MAX_VALUE);
            throwIfAborted();
        }
        return join(future);
    }

    /** Waits for what the engine answers without asking a broker, and so cannot be aborted. */
    static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new KafkaException(e.getCause());
        }
    }
}
