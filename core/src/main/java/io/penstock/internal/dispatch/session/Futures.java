package io.penstock.internal.dispatch.session;

import io.penstock.internal.support.Causes;
import io.penstock.internal.support.PenstockThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Small helpers around {@link CompletableFuture}. */
final class Futures {

    private Futures() {}

    static CompletableFuture<Void> all(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    static Throwable cause(Throwable error) {
        return Causes.unwrap(error);
    }

    /** Keeps whatever a user chains to the future off this library's threads and locks. */
    static <T> CompletableFuture<T> forUser(Supplier<CompletableFuture<T>> operation, Executor answerThreads) {
        try {
            return operation.get().whenCompleteAsync((result, error) -> {}, answerThreads);
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    /** Asks until nothing is missing any more. The question must be quick; it names what is missing, or returns null. */
    static CompletableFuture<Void> until(Duration timeout, Supplier<@Nullable String> missing) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        ScheduledExecutorService timer = PenstockThreads.forCaller().onDemandTimer("waits");
        result.whenComplete((done, error) -> timer.shutdown());
        ask(timer, result, System.nanoTime(), timeout, missing);
        return result;
    }

    private static void ask(
            ScheduledExecutorService timer,
            CompletableFuture<Void> result,
            long start,
            Duration timeout,
            Supplier<@Nullable String> missing) {
        try {
            String what = missing.get();
            if (what == null) {
                result.complete(null);
            } else if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) >= 0) {
                result.completeExceptionally(new java.util.concurrent.TimeoutException(what));
            } else {
                timer.schedule(() -> ask(timer, result, start, timeout, missing), 10, TimeUnit.MILLISECONDS);
            }
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        }
    }
}
