package io.penstock.internal.dispatch.execute;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where dispatch gets its threads. A simulation runs their loops itself, one job at a time. */
public interface ThreadHost {

    /** Starts a thread, which makes its loop and runs it. What escapes from the loop goes to {@code onFault}. */
    void start(
            String name,
            @Nullable ThreadFactory factory,
            Function<CallingThread, ThreadLoop> loop,
            Consumer<Throwable> onFault);

    /** Runs tasks in order, on a thread that exists only while it is needed. */
    ExecutorService onDemand(String name);

    int processors();

    /** The interrupt flag of one thread. */
    interface CallingThread {

        void interrupt();

        /** Only the thread itself calls this. */
        void clearInterrupt();
    }

    /** What one thread does, cut into jobs. */
    interface ThreadLoop {

        /** Decides, without blocking, what the thread does next. Null ends the thread. */
        @Nullable
        Runnable nextJob();

        /** Runs on the thread as it ends. */
        default void close() {}
    }
}
