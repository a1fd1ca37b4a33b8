package io.penstock.internal.wire;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Threads for DNS and logins, which must not hold up an engine. */
final class Blocking {

    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "penstock-connect");
        thread.setDaemon(true);
        return thread;
    });

    private Blocking() {}

    /** Runs with the calling thread's class loader, through which login modules are found. */
    static <T> CompletableFuture<T> call(Callable<T> task) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        CompletableFuture<T> result = new CompletableFuture<>();
        THREADS.execute(() -> {
            Thread.currentThread().setContextClassLoader(loader);
            try {
                result.complete(task.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
