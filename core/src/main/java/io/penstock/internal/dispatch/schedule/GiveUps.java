package io.penstock.internal.dispatch.schedule;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.produce.Diagnosis;
import io.penstock.listener.OnFailure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends records that will not succeed, by skipping them or by sending their dead letters. */
final class GiveUps {

    private static final Logger LOG = LoggerFactory.getLogger(GiveUps.class);
    private static final long FIRST_RESEND_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int RESEND_DOUBLINGS = 5;

    private final Scheduler scheduler;
    private final ListenerContext context;
    private final Outcomes outcomes;

    GiveUps(Scheduler scheduler, Outcomes outcomes) {
        this.scheduler = scheduler;
        this.context = scheduler.context;
        this.outcomes = outcomes;
    }

    void skip(Task task) {
        end(task, Tally.SKIPPED);
    }

    void deadLetter(Task task, Trouble trouble, Diagnosis diagnosis) {
        task.chunk.claim().memory.diagnose(trouble, diagnosis);
        send(task, trouble);
    }

    private void send(Task task, Trouble trouble) {
        Claim claim = task.chunk.claim();
        task.moveTo(Task.SENDING);
        context.deadLetters.send(
                task.chunk.block,
                task.index,
                task.info(trouble.failures),
                requireNonNull(trouble.diagnosis),
                error -> context.control.execute(() -> scheduler.locked(() -> sent(task, trouble, claim, error))));
    }

    private void sent(Task task, Trouble trouble, Claim claim, @Nullable Throwable error) {
        if (error == null) {
            end(task, Tally.DEAD_LETTERED);
        } else if (trouble.order != null && trouble.order.action() == OnFailure.SKIP) {
            skip(task);
        } else {
            claim.letterProblem = ListenerStatus.ErrorSummary.of(error).message();
            claim.unsentLetter = task;
            long delay = FIRST_RESEND_NANOS << Math.min(trouble.failedSends++, RESEND_DOUBLINGS);
            outcomes.backOff(task, trouble, delay, () -> send(task, trouble));
            if (trouble.order != null) {
                trouble.order.done().completeExceptionally(new IllegalStateException(error.getMessage(), error));
            }
        }
    }

    private void end(Task task, Tally tally) {
        Claim claim = task.chunk.claim();
        Trouble.Order order = requireNonNull(task.trouble).order;
        if (claim.unsentLetter == task) {
            claim.unsentLetter = null;
        }
        outcomes.finish(task, claim);
        outcomes.moved(claim);
        context.controls.add(tally, 1);
        if (order != null) {
            order.done().complete(null);
        }
    }

    /** An operator gives up one record. */
    CompletableFuture<Void> order(Claim claim, long offset, OnFailure action) {
        String name = claim.partition() + "@" + offset;
        scheduler.closeRuns();
        if (claim.retired || !claim.tracker.isOpen(offset)) {
            throw new IllegalArgumentException(name + " is not among the records that are read and unfinished");
        }
        Task task = claim.memory.find(offset);
        if (task == null && action == OnFailure.DEAD_LETTER) {
            throw new IllegalStateException(
                    name + " only lacks its acknowledgment, and its bytes are gone; skip it instead");
        }
        LOG.warn("[{}] An operator gives up {}: {}", context.settings.id(), name, action);
        if (task == null) {
            claim.tracker.finish(offset);
            context.controls.add(Tally.SKIPPED, 1);
            outcomes.moved(claim);
            return CompletableFuture.completedFuture(null);
        }
        task.chunk.hasGivenUp = true;
        Trouble trouble = claim.memory.trouble(task, System.nanoTime());
        CompletableFuture<Void> done =
                trouble.order == null || trouble.order.done().isDone()
                        ? new CompletableFuture<>()
                        : trouble.order.done();
        trouble.order = new Trouble.Order(action, done);
        if (task.state == Task.RUNNING) {
            scheduler.interrupt(running -> running == task);
        } else if (task.state != Task.SENDING) {
            obey(task);
        }
        return done;
    }

    /** Carries out the order for a task that no thread is working on. */
    void obey(Task task) {
        Trouble trouble = requireNonNull(task.trouble);
        trouble.cancelTimer();
        outcomes.leaveSuspension(trouble);
        if (task.chunk.claim().closed) {
            outcomes.finish(task, task.chunk.claim());
        } else if (requireNonNull(trouble.order).action() == OnFailure.SKIP) {
            skip(task);
        } else if (trouble.diagnosis == null) {
            deadLetter(task, trouble, Diagnosis.byOperator(trouble.lastError));
        } else {
            send(task, trouble);
        }
    }
}
