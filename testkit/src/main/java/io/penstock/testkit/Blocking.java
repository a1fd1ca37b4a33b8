package io.penstock.testkit;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Waits with one generous limit, and without checked exceptions. */
final class Blocking {
    static final Duration LIMIT = Duration.ofMinutes(3);

    private Blocking() {}

    static <T> T call(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static <T> T get(Future<T> future) {
        return call(() -> future.get(LIMIT.toSeconds(), TimeUnit.SECONDS));
    }

    static void until(Callable<Boolean> condition, Supplier<String> awaited) {
        long start = System.nanoTime();
        call(() -> {
            while (!condition.call()) {
                if (System.nanoTime() - start > LIMIT.toNanos()) {
                    throw new IllegalStateException("Timed out waiting for " + awaited.get());
                }
                Thread.sleep(20);
            }
            return true;
        });
    }

    static Thread daemon(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        return thread;
    }
}
