package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.execute.Caller;
import io.penstock.internal.dispatch.execute.Rest;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.runtime.Environment;
import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.EngineListener;
import io.penstock.internal.support.Doorbell;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One application instance: the real runtime, in an environment whose threads are all steps of the agenda. */
final class SimulatedProcess implements Environment {

    final SimulatedListener listener;
    final ListenerRuntime runtime;
    private final Agenda agenda;
    private final Scenario scenario;
    private final SimulatedGroup group;
    private final List<SimulatedThread> resting = new ArrayList<>();
    private int threads;
    private long stageBytes;

    SimulatedProcess(
            Agenda agenda,
            Scenario scenario,
            SimulatedGroup group,
            SimulatedListener listener,
            DispatchSettings settings) {
        this.agenda = agenda;
        this.scenario = scenario;
        this.group = group;
        this.listener = listener;
        stageBytes = scenario.stageBytes();
        runtime = ListenerRuntimes.create(settings, listener, DispatchHooks.NONE, this);
    }

    boolean isStopping() {
        return runtime.state() != ListenerStatus.State.RUNNING;
    }

    int threads() {
        return threads;
    }

    /** As when other listeners of the process start or stop. */
    void setStageBytes(long bytes) {
        stageBytes = bytes;
    }

    /** For after every step. */
    void wakeThreads() {
        for (int i = resting.size() - 1; i >= 0; i--) {
            SimulatedThread thread = resting.get(i);
            if (thread.bell.hasRung()) {
                thread.bell.await(0);
                resting.remove(i);
                agenda.after(agenda.hiccup(), thread::next);
            }
        }
    }

    /** Runs a loop's jobs with time between any two, and between the start of a call and its end. */
    private final class SimulatedThread implements CallingThread {

        private ThreadLoop loop;
        private Doorbell bell;
        private Caller caller;
        private SimulatedListener.Visit visit;
        private SimulatedListener.Visit lastVisit;
        private Agenda.Event callEnd;
        private boolean interrupted;

        private void next() {
            Runnable job = loop.nextJob();
            if (job == null) {
                loop.close();
                threads--;
            } else if (job instanceof Rest rest) {
                bell = rest.bell();
                resting.add(this);
            } else if (job instanceof Caller calls) {
                caller = calls;
                caller.beginRun();
                maybeLater(this::claim);
            } else {
                maybeLater(() -> {
                    job.run();
                    agenda.after(agenda.hiccup(), this::next);
                });
            }
        }

        private void maybeLater(Runnable step) {
            if (agenda.oneIn(4)) {
                agenda.after(agenda.hiccup(), step);
            } else {
                step.run();
            }
        }

        private void claim() {
            if (!caller.claimCall()) {
                caller.endRun();
                maybeLater(this::next);
                return;
            }
            if (interrupted) {
                throw new AssertionError("A call starts with the interrupt flag set");
            }
            visit = listener.begin(caller);
            callEnd = agenda.after(visit.threadNanos(), this::endCall);
        }

        private void endCall() {
            listener.returning(visit);
            lastVisit = visit;
            visit = null;
            // Some listeners leave the flag set.
            interrupted |= agenda.oneIn(50);
            caller.makeCall();
            claim();
        }

        @Override
        public void interrupt() {
            interrupted = true;
            if (visit != null && visit.interrupt()) {
                callEnd.cancel();
                callEnd = agenda.after(agenda.hiccup(), this::endCall);
            } else if (visit == null) {
                listener.interruptedAfterItsEnd(lastVisit);
            }
        }

        @Override
        public void clearInterrupt() {
            interrupted = false;
        }
    }

    @Override
    public void start(
            String name, ThreadFactory factory, Function<CallingThread, ThreadLoop> loop, Consumer<Throwable> onFault) {
        threads++;
        agenda.after(agenda.hiccup(), () -> {
            SimulatedThread thread = new SimulatedThread();
            thread.loop = loop.apply(thread);
            thread.next();
        });
    }

    @Override
    public ExecutorService onDemand(String name) {
        Executor thread = agenda.serialExecutor();
        return new AbstractExecutorService() {
            private boolean shutdown;

            @Override
            public void execute(Runnable task) {
                if (!shutdown) {
                    thread.execute(task);
                }
            }

            @Override
            public void shutdown() {
                shutdown = true;
            }

            @Override
            public List<Runnable> shutdownNow() {
                throw new UnsupportedOperationException();
            }

            @Override
            public boolean isShutdown() {
                return shutdown;
            }

            @Override
            public boolean isTerminated() {
                throw new UnsupportedOperationException();
            }

            @Override
            public boolean awaitTermination(long timeout, TimeUnit unit) {
                throw new UnsupportedOperationException();
            }
        };
    }

    @Override
    public int processors() {
        return 2;
    }

    @Override
    public Clock clock() {
        return agenda;
    }

    /** What a task throws ends the simulation, as does the death of the listener. */
    @Override
    public Timers timers(String name, boolean keepsJvmAlive, Consumer<Throwable> onFault) {
        ExecutorService thread = onDemand(name);
        return new Timers() {
            @Override
            public Timer after(long nanos, Runnable task) {
                return agenda.after(Math.max(0, nanos) + agenda.hiccup(), () -> {
                    if (!thread.isShutdown()) {
                        task.run();
                    }
                });
            }

            @Override
            public void execute(Runnable task) {
                thread.execute(task);
            }

            @Override
            public void shutdown() {
                thread.shutdown();
            }
        };
    }

    @Override
    public Executor elastic(String name) {
        return Runnable::run;
    }

    @Override
    public <T> T asApplication(Supplier<T> task) {
        return task.get();
    }

    @Override
    public Engine startEngine(EngineConfig config, EngineListener member) {
        return new SimulatedEngine(agenda, group, this, (GroupMember) member);
    }

    @Override
    public Publisher publisher(DispatchSettings settings, DeadLetterFormat format, CallObserver observer) {
        return listener;
    }

    @Override
    public BufferShare buffers(long maxBytes) {
        return new BufferShare(() -> stageBytes * (scenario.publishes() ? 4 : 2) * scenario.consumers(), () -> {});
    }
}
