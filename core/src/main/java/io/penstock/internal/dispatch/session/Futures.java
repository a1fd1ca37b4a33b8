package io.penstock.internal.dispatch.session;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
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
        return error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
    }

    /** Keeps whatever a user chains to the future off this library's threads and locks. */
    static <T> CompletableFuture<T> forUser(Supplier<CompletableFuture<T>> operation) {
        try {
            return operation.get().whenCompleteAsync((result, error) -> {});
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    /** Asks until nothing is missing any more. The question must be quick; it names what is missing, or returns null. */
    static CompletableFuture<Void> until(Duration timeout, Supplier<@Nullable String> missing) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        ask(result, System.nanoTime(), timeout, missing);
        return result;
    }

    private static void ask(
            CompletableFuture<Void> result, long start, Duration timeout, Supplier<@Nullable String> missing) {
        try {
            String what = missing.get();
            if (what == null) {
                result.complete(null);
            } else if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) >= 0) {
                result.completeExceptionally(new java.util.concurrent.TimeoutException(what));
            } else {
                CompletableFuture.delayedExecutor(10, TimeUnit.MILLISECONDS, Runnable::run)
                        .execute(() -> ask(result, start, timeout, missing));
            }
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        }
    }
}
