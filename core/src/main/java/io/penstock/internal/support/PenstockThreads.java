package io.penstock.internal.support;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes all of Penstock's threads. Immutable.
 *
 * <p>Kafka finds assignors, login modules and serializers through the thread's context class loader. A new thread
 * normally copies that from the thread that creates it, and in an executable jar the JDK's own threads have a loader that
 * sees nothing of the application. So an instance is made once, with a listener or a consumer, and its threads get its
 * loader whoever creates them. They take no inheritable thread locals, priority or daemon flag from their creator.
 */
public final class PenstockThreads {

    private static final String PREFIX = "penstock-";
    private static final long LINGER_SECONDS = 10;

    private final ClassLoader loader;
    private final ThreadGroup group = Thread.currentThread().getThreadGroup();

    private PenstockThreads(ClassLoader loader) {
        this.loader = loader;
    }

    public static PenstockThreads of(ClassLoader applicationLoader) {
        return new PenstockThreads(applicationLoader);
    }

    /** With the calling thread's context class loader, or with Penstock's own if that one cannot even see Penstock. */
    public static PenstockThreads forCaller() {
        ClassLoader callers = Thread.currentThread().getContextClassLoader();
        return of(callers != null && seesPenstock(callers) ? callers : PenstockThreads.class.getClassLoader());
    }

    private static boolean seesPenstock(ClassLoader loader) {
        try {
            return Class.forName(PenstockThreads.class.getName(), false, loader) == PenstockThreads.class;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /** Makes threads called {@code penstock-<name>}. */
    @SuppressWarnings("ThreadPriorityCheck") // It only undoes what the creator would pass on.
    public ThreadFactory named(String name, boolean daemon) {
        return task -> {
            Thread thread = new Thread(group, task, PREFIX + name, 0, false);
            thread.setDaemon(daemon);
            thread.setPriority(Thread.NORM_PRIORITY);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }

    /** Like {@link #named}, but the threads are virtual, and a number follows the name. Null before Java 21. */
    public @Nullable ThreadFactory virtual(String name) {
        if (Runtime.version().feature() < 21) {
            return null;
        }
        try {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            type.getMethod("name", String.class, long.class).invoke(builder, PREFIX + name, 0L);
            type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, false);
            ThreadFactory factory = (ThreadFactory) type.getMethod("factory").invoke(builder);
            return task -> {
                Thread thread = factory.newThread(task);
                thread.setContextClassLoader(loader);
                return thread;
            };
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This JVM offers no virtual threads", e);
        }
    }

    /** Runs tasks in order, on a thread that exists only while it is needed. Ignores them after its shutdown. */
    public ExecutorService onDemand(String name) {
        return new ThreadPoolExecutor(
                0,
                1,
                LINGER_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                named(name, true),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Like {@link #onDemand}, with delays. Tasks that are not yet due at its shutdown are dropped. */
    public ScheduledExecutorService onDemandTimer(String name) {
        ScheduledThreadPoolExecutor timer = timer(name, true);
        timer.setKeepAliveTime(LINGER_SECONDS, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    /** Like {@link #onDemandTimer}, but its thread stays from the first task until the shutdown. */
    public ScheduledThreadPoolExecutor timer(String name, boolean daemon) {
        ScheduledThreadPoolExecutor timer =
                new ScheduledThreadPoolExecutor(1, named(name, daemon), new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        return timer;
    }

    /** Runs each task at once, on an idle thread or a new one, so tasks may block. It needs no shutdown. */
    public Executor elastic(String name) {
        return new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), named(name, true));
    }

    /**
     * Completes the future with the value unless it is complete by then, and returns it. The JDK's method for this would
     * run whatever depends on the future on a thread that the whole JVM shares.
     */
    public <T extends @Nullable Object> CompletableFuture<T> completeAfter(
            Duration timeout, CompletableFuture<T> future, @Nullable T value) {
        if (!future.isDone()) {
            ScheduledExecutorService timer = timer("timeout", true);
            timer.schedule(() -> future.complete(value), TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
            future.whenComplete((result, error) -> timer.shutdown());
        }
        return future;
    }

    /** Runs the task on the calling thread, which has the application's class loader meanwhile. */
    public <T extends @Nullable Object> T callHere(Supplier<T> task) {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            return task.get();
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    /** As {@link #callHere}, for a task with no result. */
    public void runHere(Runnable task) {
        callHere(() -> {
            task.run();
            return true;
        });
    }
}
