package io.penstock.internal.dispatch.schedule;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes a listener's threads. */
public final class Threads {

    private static final long LINGER_SECONDS = 10;

    private Threads() {}

    public static ThreadFactory named(String name, boolean daemon) {
        return task -> {
            Thread thread = new Thread(task, "penstock-" + name);
            thread.setDaemon(daemon);
            return thread;
        };
    }

    /** Runs tasks in order, on a thread that exists only while it is needed. Ignores them after its shutdown. */
    public static ExecutorService onDemand(String name) {
        return new ThreadPoolExecutor(
                0,
                1,
                LINGER_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                named(name, true),
                new ThreadPoolExecutor.DiscardPolicy());
    }
}
