package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.CallTimer;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Makes a run's calls, and is the {@link Call} that the handler sees. Owned by the thread that created it. */
final class Runner implements Call {

    final Run run;

    private final Scheduler scheduler;
    private final ListenerContext context;
    private final RecordHandler handler;
    private final @Nullable CallObserver observer;

    // The current call.
    private int first;
    private int size;
    private int blamed;
    private @Nullable CompletableFuture<Void> acknowledged;

    // The last run.
    private int calls;
    private long beganAt;
    private long endedAt;
    private boolean justEnded;
    private @Nullable Throwable failure;
    private boolean suspended;

    Runner(Scheduler scheduler) {
        this.scheduler = scheduler;
        context = scheduler.context;
        handler = context.handler;
        observer = context.hooks.observer();
        run = new Run(context.batches);
    }

    /** The time, without asking the clock twice between two runs. */
    long now() {
        boolean known = justEnded;
        justEnded = false;
        return known ? endedAt : System.nanoTime();
    }

    /** Makes calls until the run is over or closed, or a call does not simply succeed. Needs no lock. */
    void execute() {
        // Closing shrinks the run, but then the next claim fails.
        int tasks = run.size();
        int total = run.batch ? 1 : tasks;
        size = run.batch ? tasks : 1;
        calls = 0;
        failure = null;
        suspended = false;
        long timestamp = -1;
        beganAt = System.nanoTime();
        boolean goOn = true;
        while (goOn && calls < total && run.claim() >= 0) {
            first = calls++;
            if (first == 0) {
                timestamp = block(0).timestamp(index(0));
            }
            goOn = call();
        }
        if (goOn) {
            endedAt = System.nanoTime();
        }
        report(endedAt - beganAt, timestamp);
        justEnded = goOn;
    }

    /** Waits for work. After a call that returned a stage, that stage often completes within microseconds. */
    void rest(Doorbell bell) {
        if (suspended) {
            suspended = false;
            bell.doze();
        } else {
            bell.sleep();
        }
    }

    /** Finishes a run that has ended with a success. Needs the lock. */
    void settle() {
        if (run.active) {
            scheduler.close(run);
            if (run.interrupted) {
                for (int i = run.size() - 1; i >= run.settled; i--) {
                    scheduler.outcomes.putBack(run.task(i));
                }
                endRun();
                return;
            }
            Claim last = run.size() == 0 ? null : run.task(run.size() - 1).chunk.claim();
            scheduler.harvest(run, run.size());
            endRun();
            if (last != null) {
                scheduler.favour(last);
            }
        }
    }

    private void endRun() {
        scheduler.pace.record(calls, endedAt - beganAt);
        scheduler.end(run);
    }

    /** Returns whether the call has simply succeeded. */
    private boolean call() {
        blamed = -1;
        CallObserver.Span span = null;
        CompletionStage<?> stage;
        try {
            span = observer == null ? null : observer.attempt(this);
            stage = handler.handle(this);
        } catch (Throwable error) {
            fail(error, span);
            return false;
        }
        CompletableFuture<Void> acknowledgment = context.acknowledgesEach ? missingAcknowledgment() : null;
        if (span != null) {
            span.leaveThread();
        }
        if (acknowledgment != null || (stage != null && !hasSucceeded(stage))) {
            suspend(stage, acknowledgment, span);
            return false;
        }
        if (span != null) {
            span.end(null);
        }
        return true;
    }

    private static boolean hasSucceeded(CompletionStage<?> stage) {
        // A subclass, such as the minimal stage, may refuse to answer.
        return stage instanceof CompletableFuture<?> future
                && future.getClass() == CompletableFuture.class
                && future.isDone()
                && !future.isCompletedExceptionally();
    }

    private @Nullable CompletableFuture<Void> missingAcknowledgment() {
        CompletableFuture<Void> future = acknowledged;
        acknowledged = null;
        boolean allFiltered = true;
        for (int i = 0; i < size && allFiltered; i++) {
            allFiltered = task(i).filtered;
        }
        return future == null || future.isDone() || allFiltered ? null : future;
    }

    private void fail(Throwable error, CallObserver.@Nullable Span span) {
        endedAt = System.nanoTime();
        failure = error;
        acknowledged = null;
        // The interrupt flag may be set for this call, and must not cut the policy's or the log's work short.
        Thread.interrupted();
        // Earlier successes count first, since they may close the circuit breaker.
        List<Task> tasks = scheduler.read(this::leaveRun);
        Task culprit = size == 1 ? task(0) : blamed < 0 ? null : task(blamed);
        FailedCall judged = FailedCall.judge(context, error, culprit, size == 1 ? info(0) : null);
        if (span != null) {
            span.leaveThread();
            span.end(error);
        }
        scheduler.locked(() -> {
            scheduler.outcomes.failed(tasks, judged, run.progressAt);
            endRun();
        });
    }

    private List<Task> leaveRun() {
        scheduler.close(run);
        return run.current();
    }

    private void suspend(
            @Nullable CompletionStage<?> stage,
            @Nullable CompletableFuture<Void> acknowledgment,
            CallObserver.@Nullable Span span) {
        endedAt = System.nanoTime();
        suspended = stage != null;
        Task only = size == 1 ? task(0) : null;
        RecordInfo info = info(0);
        long begin = endedAt - (endedAt - beganAt) / calls;
        Suspension suspension = scheduler.read(() -> {
            Suspension created = scheduler.outcomes.suspend(leaveRun(), stage != null, run.progressAt);
            created.interrupted = run.interrupted;
            endRun();
            scheduler.pace.recordSuspension();
            return created;
        });
        CompletionStage<?> returned = stage == null ? CompletableFuture.completedFuture(null) : stage;
        returned.whenComplete((ignored, thrown) -> {
            try {
                Throwable error =
                        thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
                if (stage != null) {
                    time(System.nanoTime() - begin, 1, info.timestamp(), error);
                }
                FailedCall judged =
                        error == null ? null : FailedCall.judge(context, error, only, only == null ? null : info);
                if (span != null) {
                    span.end(error);
                }
                resume(suspension, judged, acknowledgment);
            } catch (RuntimeException | Error e) {
                context.die(e);
            }
        });
    }

    /** May run on any thread. */
    private void resume(
            Suspension suspension, @Nullable FailedCall failed, @Nullable CompletableFuture<Void> acknowledgment) {
        if (failed == null && acknowledgment != null) {
            scheduler.locked(() -> scheduler.outcomes.freeWorker(suspension));
            acknowledgment.thenRun(() -> resume(suspension, null, null));
        } else {
            scheduler.locked(() -> scheduler.outcomes.resume(suspension, failed));
        }
    }

    /** The last call is told apart if it failed, or if its stage will be timed. */
    private void report(long nanos, long timestamp) {
        if (calls > 0) {
            int plain = failure != null || suspended ? calls - 1 : calls;
            if (plain > 0) {
                time(nanos / calls, plain, timestamp, null);
            }
            if (failure != null) {
                time(nanos / calls, 1, timestamp, failure);
                failure = null;
            }
        }
    }

    private void time(long nanos, int count, long timestamp, @Nullable Throwable error) {
        CallTimer timer = context.hooks.timer();
        if (timer != null) {
            timer.timed(nanos, count, timestamp, error);
        }
    }

    private Task task(int i) {
        return run.task(first + i);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public RecordBlock block(int i) {
        return task(i).chunk.block;
    }

    @Override
    public int index(int i) {
        return task(i).index;
    }

    @Override
    public TopicPartition partition(int i) {
        return block(i).partition();
    }

    @Override
    public RecordInfo info(int i) {
        return task(i).info(task(i).attempt());
    }

    @Override
    public Acknowledgment acknowledgment() {
        if (context.acknowledgesAll) {
            return Acknowledgments.covering(this::task, size);
        }
        if (acknowledged == null) {
            acknowledged = new CompletableFuture<>();
        }
        CompletableFuture<Void> future = acknowledged;
        return () -> future.complete(null);
    }

    @Override
    public void filtered(int i) {
        task(i).filtered = true;
    }

    @Override
    public void blame(int i) {
        blamed = i;
    }
}
