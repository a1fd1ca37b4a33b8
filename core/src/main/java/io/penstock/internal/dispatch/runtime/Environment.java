package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.execute.ThreadHost;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.EngineListener;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that dispatch takes from outside itself, so that a simulation can run the real logic on one thread. */
public interface Environment extends ThreadHost {

    Clock clock();

    /**
     * Makes a thread for timers.
     *
     * @param keepsJvmAlive whether it does that until its shutdown
     * @param onFault hears what a task throws
     */
    Timers timers(String name, boolean keepsJvmAlive, Consumer<Throwable> onFault);

    /** Runs each task at once, on a thread where it may block. */
    Executor elastic(String name);

    /** Runs the task on the calling thread, with the application's class loader. */
    <T> T asApplication(Supplier<T> task);

    Engine startEngine(EngineConfig config, EngineListener listener);

    Publisher publisher(DispatchSettings settings, DeadLetterFormat format, @Nullable CallObserver observer);

    /** Takes a listener's share of the process's buffers. */
    BufferShare buffers(long maxBytes);

    /**
     * What one listener may buffer.
     *
     * @param bytes changes as other listeners start and stop
     */
    record BufferShare(LongSupplier bytes, Runnable giveBack) {}
}
