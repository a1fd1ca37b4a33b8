package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.produce.KafkaPublisher;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.EngineListener;
import io.penstock.internal.engine.ThreadedEngine;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.internal.support.TotalBufferBudget;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Real time, real threads and real brokers. */
final class RealEnvironment implements Environment {

    private final PenstockThreads threads;
    private final Clock clock = Clock.system();

    RealEnvironment(PenstockThreads threads) {
        this.threads = threads;
    }

    @Override
    public Clock clock() {
        return clock;
    }

    @Override
    public void start(
            String name,
            @Nullable ThreadFactory factory,
            Function<CallingThread, ThreadLoop> loop,
            Consumer<Throwable> onFault) {
        guard(
                onFault,
                () -> (factory == null ? threads.named(name, true) : factory)
                        .newThread(() -> guard(onFault, () -> run(loop.apply(new RealThread(Thread.currentThread())))))
                        .start());
    }

    private static void run(ThreadLoop loop) {
        try {
            for (Runnable job = loop.nextJob(); job != null; job = loop.nextJob()) {
                job.run();
            }
        } finally {
            loop.close();
        }
    }

    private static void guard(Consumer<Throwable> onFault, Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            onFault.accept(e);
        }
    }

    private record RealThread(Thread thread) implements CallingThread {

        @Override
        public void interrupt() {
            thread.interrupt();
        }

        @Override
        public void clearInterrupt() {
            Thread.interrupted();
        }
    }

    @Override
    public ExecutorService onDemand(String name) {
        return threads.onDemand(name);
    }

    @Override
    public int processors() {
        return Runtime.getRuntime().availableProcessors();
    }

    @Override
    public Timers timers(String name, boolean keepsJvmAlive, Consumer<Throwable> onFault) {
        ScheduledExecutorService thread = threads.timer(name, !keepsJvmAlive);
        return new Timers() {
            @Override
            public Timer after(long nanos, Runnable task) {
                Future<?> scheduled = thread.schedule(() -> guard(onFault, task), nanos, TimeUnit.NANOSECONDS);
                return () -> scheduled.cancel(false);
            }

            @Override
            public void shutdown() {
                thread.shutdown();
            }
        };
    }

    @Override
    public Executor elastic(String name) {
        return threads.elastic(name);
    }

    @Override
    public <T> T asApplication(Supplier<T> task) {
        return threads.callHere(task);
    }

    @Override
    public Engine startEngine(EngineConfig config, EngineListener listener) {
        return ThreadedEngine.start(config, listener);
    }

    @Override
    public Publisher publisher(DispatchSettings settings, DeadLetterFormat format, @Nullable CallObserver observer) {
        return new KafkaPublisher(settings, format, observer, threads);
    }

    @Override
    public BufferShare buffers(long maxBytes) {
        TotalBufferBudget.Share share = TotalBufferBudget.PROCESS.join(maxBytes);
        return new BufferShare(share, share::close);
    }
}
