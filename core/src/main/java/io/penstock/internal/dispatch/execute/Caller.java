package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.outcome.Attempt;
import io.penstock.internal.dispatch.outcome.CallFailure;
import io.penstock.internal.dispatch.outcome.Delivery;
import io.penstock.internal.dispatch.outcome.OpenCalls;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.Doorbell;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The job of making a run's calls, and the {@link Call} that the handler sees. Owned by the thread that it was made for. A
 * simulation takes the steps of {@link #run} one by one, to let time pass inside a call.
 */
public final class Caller implements Runnable, Call {

    private final Scheduler scheduler;
    private final DispatchContext context;
    private final RecordHandler handler;
    private final GuardedHooks hooks;
    private final @Nullable CallObserver observer;
    private final Clock clock;
    private final boolean acknowledgesEachCall;
    private final boolean publishes;
    private final CallRun run;

    // The current call.
    private int first;
    private int size;
    private int blamed;
    private @Nullable CompletableFuture<Void> acknowledged;

    // The current or last run.
    private int totalCalls;
    private int calls;
    private long firstTimestamp;
    private long beganAt;
    private long endedAt;
    private boolean cutShort;
    private boolean justEnded;
    private @Nullable Throwable failure;
    private boolean returnedAStage;

    Caller(Scheduler scheduler, ThreadHost.CallingThread thread) {
        this.scheduler = scheduler;
        context = scheduler.context();
        handler = context.handler();
        hooks = context.hooks();
        observer = hooks.observer();
        clock = context.clock();
        acknowledgesEachCall = scheduler.acknowledging() == Acknowledging.EACH_CALL;
        publishes = handler.publishes();
        run = new CallRun(handler.takesBatches(), handler.takesBatches() && !publishes, thread);
    }

    CallRun callRun() {
        return run;
    }

    /** The time, without asking the clock twice between two runs. */
    long now() {
        boolean known = justEnded;
        justEnded = false;
        return known ? endedAt : clock.nanos();
    }

    /** After a call that returned a stage, that stage often completes within microseconds. */
    Rest rest(Doorbell bell) {
        Rest rest = new Rest(bell, returnedAStage);
        returnedAStage = false;
        return rest;
    }

    /** Makes calls until the run is over or closed, or a call does not simply succeed. Needs no lock. */
    @Override
    public void run() {
        beginRun();
        while (claimCall()) {
            makeCall();
        }
        endRun();
    }

    public void beginRun() {
        // Closing shrinks the run, but then the next claim fails.
        int records = run.size();
        totalCalls = run.isBatch() ? 1 : records;
        size = run.isBatch() ? records : 1;
        calls = 0;
        cutShort = false;
        returnedAStage = false;
        beganAt = clock.nanos();
    }

    /** Returns whether there is another call to make. */
    public boolean claimCall() {
        if (cutShort || calls == totalCalls || !run.claimCall()) {
            return false;
        }
        first = calls++;
        if (first == 0) {
            firstTimestamp = block(0).timestamp(index(0));
        }
        return true;
    }

    public void makeCall() {
        blamed = -1;
        CallObserver.Span span = observer == null ? GuardedHooks.UNOBSERVED : observer.attempt(this);
        CompletionStage<?> stage;
        try {
            stage = handler.handle(this);
            if (publishes && stage != null) {
                stage = takeResults(stage, span);
            }
        } catch (Throwable error) {
            fail(error, span);
            return;
        }
        CompletableFuture<Void> acknowledgment = acknowledgesEachCall ? missingAcknowledgment() : null;
        span.leaveThread();
        if (acknowledgment != null || (stage != null && (publishes || !hasSucceeded(stage)))) {
            suspend(stage, acknowledgment, span);
        } else {
            span.end(null);
        }
    }

    /** Returns null if the records may finish at once, and otherwise the stage of their results. */
    private @Nullable CompletionStage<?> takeResults(CompletionStage<?> stage, CallObserver.Span span) {
        if (!hasSucceeded(stage)) {
            return stage.thenApply(value -> ResultAdmission.traced(value, span));
        }
        List<ProducerRecord<byte[], byte[]>> results =
                ResultAdmission.traced(stage.toCompletableFuture().join(), span);
        if (!context.publisher().admits(results)) {
            return stage;
        }
        if (!results.isEmpty()) {
            record(0).setResults(results);
        }
        return null;
    }

    /** Reports the timings. The last call is told apart if it failed, or if its stage will be timed. */
    public void endRun() {
        if (!cutShort) {
            endedAt = clock.nanos();
        }
        justEnded = !cutShort;
        int plain = failure != null || returnedAStage ? calls - 1 : calls;
        if (plain > 0) {
            hooks.timed((endedAt - beganAt) / calls, plain, firstTimestamp, null);
        }
        if (failure != null) {
            hooks.timed((endedAt - beganAt) / calls, 1, firstTimestamp, failure);
            failure = null;
        }
    }

    /** Finishes a run that has ended with a success, and returns the queue of its last record. Needs the lock. */
    @Nullable
    PartitionQueue settle() {
        if (!run.isActive()) {
            return null;
        }
        scheduler.runs().close(run, endedAt);
        PartitionQueue last = run.portions().get(run.portions().size() - 1).queue();
        if (run.wasInterrupted()) {
            scheduler.outcomes().returnedAfterAnInterrupt(run.current(), run.beganAt());
        } else {
            run.settleBefore(run.size(), scheduler.outcomes(), endedAt);
        }
        releaseRun();
        return last;
    }

    private void releaseRun() {
        scheduler.pace().record(calls, endedAt - beganAt);
        scheduler.runs().end(run);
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
            allFiltered = record(i).isFiltered();
        }
        return future == null || future.isDone() || allFiltered ? null : future;
    }

    /** A call that did not simply succeed, as it stood when its run was closed. */
    private record Unsettled(List<Delivery> deliveries, Attempt attempt) {}

    /** Needs the lock. The earlier calls' successes count first. */
    private Unsettled leaveRun() {
        // The run's last call began no earlier than the run, and no later than it was first seen.
        long callBeganAt = calls == 1 ? run.beganAt() : run.currentCallSeenAt();
        scheduler.runs().close(run, endedAt);
        List<Delivery> deliveries = run.current();
        return new Unsettled(deliveries, Attempt.of(deliveries, callBeganAt));
    }

    private void fail(Throwable error, CallObserver.Span span) {
        endedAt = clock.nanos();
        cutShort = true;
        failure = error;
        acknowledged = null;
        // The interrupt flag may be set for this call, and must not cut the policy's or the log's work short.
        run.clearInterrupt();
        Unsettled call = scheduler.lock().read(this::leaveRun);
        int culprit = size == 1 ? 0 : blamed;
        CallFailure judged = context.judge()
                .judge(call.attempt(), culprit < 0 ? null : call.deliveries().get(culprit), error);
        span.leaveThread();
        span.end(error);
        scheduler.lock().execute(() -> {
            scheduler.outcomes().failed(call.deliveries(), judged);
            releaseRun();
        });
    }

    private void suspend(
            @Nullable CompletionStage<?> stage,
            @Nullable CompletableFuture<Void> acknowledgment,
            CallObserver.Span span) {
        endedAt = clock.nanos();
        cutShort = true;
        returnedAStage = stage != null;
        long timestamp = block(0).timestamp(index(0));
        long timedFrom = endedAt - (endedAt - beganAt) / calls;
        Outbox.Carrier carrier =
                publishes ? run.portions().get(0).queue().outbox().carrier() : null;
        AsyncCall pending = scheduler.lock().read(() -> {
            Unsettled call = leaveRun();
            OpenCalls.OpenCall open = scheduler
                    .openCalls()
                    .add(call.deliveries(), call.attempt().beganAt(), stage != null, run.wasInterrupted());
            releaseRun();
            scheduler.pace().recordSuspension();
            return new AsyncCall(
                    scheduler,
                    open,
                    call.attempt(),
                    size == 1 ? call.deliveries().get(0) : null,
                    acknowledgment,
                    span);
        });
        pending.await(stage, carrier, timedFrom, timestamp);
    }

    private QueuedRecord record(int i) {
        return run.record(first + i);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public RecordBlock block(int i) {
        return record(i).block();
    }

    @Override
    public int index(int i) {
        return record(i).index();
    }

    @Override
    public TopicPartition partition(int i) {
        return block(i).partition();
    }

    @Override
    public RecordInfo info(int i) {
        return record(i).info(record(i).attempt());
    }

    @Override
    public Acknowledgment acknowledgment() {
        if (scheduler.acknowledging() == Acknowledging.CUMULATIVELY) {
            return coveringAcknowledgment();
        }
        if (acknowledged == null) {
            acknowledged = new CompletableFuture<>();
        }
        CompletableFuture<Void> future = acknowledged;
        return () -> future.complete(null);
    }

    private Acknowledgment coveringAcknowledgment() {
        SchedulerLock lock = scheduler.lock();
        if (size == 1) {
            PartitionQueue queue = run.portions().get(0).queue();
            long offset = record(0).offset();
            return () -> lock.execute(() -> queue.acknowledge(offset));
        }
        Map<PartitionQueue, Long> highest = new LinkedHashMap<>();
        run.portions()
                .forEach(each ->
                        highest.put(each.queue(), run.record(each.to() - 1).offset()));
        return () -> lock.execute(() -> highest.forEach(PartitionQueue::acknowledge));
    }

    @Override
    public void filtered(int i) {
        run.markFiltered(first + i);
    }

    @Override
    public void blame(int i) {
        blamed = i;
    }
}
