package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.outcome.Attempt;
import io.penstock.internal.dispatch.outcome.CallFailure;
import io.penstock.internal.dispatch.outcome.Delivery;
import io.penstock.internal.dispatch.outcome.OpenCalls;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.support.Causes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows a call that has returned until its stage has completed and its acknowledgment has come. It runs on whichever
 * threads complete those, and takes the lock for each step.
 *
 * @param only the call's record, or null if it had several
 * @param acknowledgment null if none is awaited
 */
record AsyncCall(
        Scheduler scheduler,
        OpenCalls.OpenCall call,
        Attempt attempt,
        @Nullable Delivery only,
        @Nullable CompletableFuture<Void> acknowledgment,
        CallObserver.Span span) {

    /**
     * The last two arguments serve the timing of the stage.
     *
     * @param carrier that of the results which the stage completes with, or null if it has none
     */
    void await(
            @Nullable CompletionStage<?> stage,
            Outbox.@Nullable Carrier carrier,
            long timedFrom,
            long recordTimestamp) {
        if (stage == null) {
            guarded(this::stageSucceeded);
            return;
        }
        DispatchContext context = scheduler.context();
        Consumer<@Nullable Throwable> completed = thrown -> {
            Throwable error = thrown == null ? null : Causes.unwrap(thrown);
            context.hooks().timed(context.clock().nanos() - timedFrom, 1, recordTimestamp, error);
            if (error == null) {
                guarded(this::stageSucceeded);
            } else {
                scheduler.stageFailures().execute(() -> guarded(() -> stageFailed(error)));
            }
        };
        try {
            (carrier == null ? stage : withResultsAdmitted(stage, carrier))
                    .whenComplete((result, thrown) -> completed.accept(thrown));
        } catch (Throwable refusal) {
            completed.accept(refusal);
        }
    }

    private CompletionStage<?> withResultsAdmitted(CompletionStage<?> stage, Outbox.Carrier carrier) {
        ResultAdmission admission = new ResultAdmission(scheduler.context().publisher());
        return stage.thenCompose(value -> admission.admit(ResultAdmission.resultsIn(value), carrier))
                .thenAccept(results -> {
                    if (!results.isEmpty()) {
                        scheduler.lock().execute(() -> scheduler.openCalls().setResults(call, results));
                    }
                });
    }

    private void stageSucceeded() {
        span.end(null);
        if (acknowledgment == null) {
            end(null);
        } else {
            scheduler.lock().execute(() -> scheduler.openCalls().freeWorker(call));
            acknowledgment.thenRun(() -> guarded(() -> end(null)));
        }
    }

    private void stageFailed(Throwable error) {
        CallFailure failure = scheduler.context().judge().judge(attempt, only, error);
        span.end(error);
        end(failure);
    }

    private void end(@Nullable CallFailure failure) {
        scheduler.lock().execute(() -> scheduler.openCalls().ended(call, failure));
    }

    /** A future would swallow a fault of ours, and the record would then wait for ever. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            scheduler.context().stopSwitch().die(e);
        }
    }
}
