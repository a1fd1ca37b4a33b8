package io.penstock.internal.wire;

import io.penstock.internal.support.PenstockThreads;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Threads for DNS and logins, which must not hold up an engine. */
final class ConnectThreads {

    private ConnectThreads() {}

    /**
     * Runs on a new thread with the caller's class loader, through which login modules are found. A pool would be shared
     * by every application in the JVM, and these calls are too rare to need one.
     */
    static <T> CompletableFuture<T> call(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Runnable call = () -> {
            try {
                result.complete(task.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        };
        PenstockThreads.forCaller().named("connect", true).newThread(call).start();
        return result;
    }
}
