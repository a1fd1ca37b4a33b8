package io.penstock.internal.dispatch.schedule;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.StoppedByPolicyException;
import io.penstock.internal.dispatch.Tally;
import io.penstock.listener.FailurePolicy;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Moves tasks on when their calls end: to their finish, back into their backlog, or towards a retry. */
final class Outcomes {

    private final Scheduler scheduler;
    private final ListenerContext context;
    final GiveUps giveUps;

    Outcomes(Scheduler scheduler) {
        this.scheduler = scheduler;
        context = scheduler.context;
        giveUps = new GiveUps(scheduler, this);
    }

    void succeeded(IntFunction<Task> tasks, int from, int to) {
        int handled = 0;
        int filtered = 0;
        Claim claim = tasks.apply(from).chunk.claim();
        for (int i = from; i < to; i++) {
            Task task = tasks.apply(i);
            if (task.chunk.claim() != claim) {
                moved(claim);
                claim = task.chunk.claim();
            }
            if (task.trouble != null && task.trouble.order != null) {
                giveUps.obey(task);
                continue;
            }
            if (task.filtered) {
                filtered++;
            } else {
                handled++;
            }
            if (context.acknowledgesAll && !task.filtered) {
                claim.acknowledgments.delivered(task.offset);
                retire(task, claim);
            } else {
                finish(task, claim);
            }
        }
        moved(claim);
        context.controls.add(Tally.SUCCEEDED, handled);
        context.controls.add(Tally.FILTERED, filtered);
        if (handled > 0) {
            context.judge.succeeded();
        }
    }

    /** To be followed by {@link #moved}. */
    void finish(Task task, Claim claim) {
        // The last commit may be on its way already.
        if (!claim.closed) {
            claim.tracker.finish(task.offset);
        }
        retire(task, claim);
    }

    private void retire(Task task, Claim claim) {
        task.moveTo(Task.DONE);
        if (task.taken) {
            task.taken = false;
            claim.backlog.release(task);
        }
        if (task.trouble != null) {
            claim.memory.untroubled(task, task.trouble);
        }
        claim.memory.release(task.chunk);
    }

    void moved(Claim claim) {
        if (context.acknowledgesAll) {
            claim.acknowledgments.apply();
        }
        claim.progressed();
        scheduler.reconsider(claim);
    }

    void putBack(Task task) {
        if (task.trouble != null && task.trouble.order != null) {
            giveUps.obey(task);
            return;
        }
        Claim claim = task.chunk.claim();
        task.moveTo(Task.QUEUED);
        task.taken = false;
        claim.backlog.putBack(task);
        scheduler.reconsider(claim);
    }

    /** Without a culprit, the tasks come back in batches of half the size, which is not counted as an attempt. */
    void failed(List<Task> tasks, FailedCall failure, long attemptAt) {
        int culpritAt = failure.culprit() == null ? -1 : tasks.indexOf(failure.culprit());
        boolean alone = tasks.size() == 1 && culpritAt == 0;
        for (int i = tasks.size() - 1; i >= 0; i--) {
            Task task = tasks.get(i);
            Trouble trouble = task.chunk.claim().memory.trouble(task, attemptAt);
            if (culpritAt < 0 || i == culpritAt) {
                trouble.lastError = failure.summary();
                trouble.batchLimit = culpritAt < 0 ? (tasks.size() + 1) / 2 : 1;
            }
            if (alone) {
                trouble.failures++;
                context.controls.add(Tally.FAILED, 1);
                follow(task, trouble, failure);
            } else {
                putBack(task);
            }
        }
    }

    private void follow(Task task, Trouble trouble, FailedCall failure) {
        FailurePolicy.Decision decision = failure.decision();
        if (decision == null || trouble.order != null || task.chunk.claim().closed) {
            putBack(task);
            return;
        }
        switch (decision.action()) {
            case RETRY -> backOff(task, trouble, decision.delay().toNanos(), () -> putBack(task));
            case SKIP -> giveUps.skip(task);
            case DEAD_LETTER -> giveUps.deadLetter(task, trouble, requireNonNull(failure.diagnosis()));
            case STOP -> {
                context.die(new StoppedByPolicyException(
                        "The failure policy stopped the listener at " + task.info(trouble.failures)
                                + ", which failed with " + failure.summary(),
                        failure.error()));
                putBack(task);
            }
        }
    }

    /** The task keeps its place and holds no thread. */
    void backOff(Task task, Trouble trouble, long nanos, Runnable then) {
        Claim claim = task.chunk.claim();
        task.moveTo(Task.BACKING_OFF);
        int failedSends = trouble.failedSends;
        boolean lettering = trouble.diagnosis != null;
        trouble.timer = context.control.after(
                nanos,
                () -> scheduler.locked(() -> {
                    // An operator may have come between the timer and the lock.
                    boolean unchanged = failedSends == trouble.failedSends && lettering == (trouble.diagnosis != null);
                    if (task.state == Task.BACKING_OFF && unchanged && !claim.retired) {
                        trouble.timer = null;
                        then.run();
                    }
                }));
        scheduler.reconsider(claim);
    }

    Suspension suspend(List<Task> tasks, boolean takesWorker, long attemptAt) {
        Suspension suspension = new Suspension(tasks, takesWorker);
        if (takesWorker) {
            scheduler.suspendedCalls++;
        }
        for (Task task : tasks) {
            task.chunk.claim().memory.trouble(task, attemptAt).suspension = suspension;
            task.moveTo(Task.SUSPENDED);
        }
        for (Task task : tasks) {
            if (task.chunk.claim().closed) {
                leaveSuspension(requireNonNull(task.trouble));
            } else if (requireNonNull(task.trouble).order != null) {
                giveUps.obey(task);
            }
        }
        return suspension;
    }

    void resume(Suspension suspension, @Nullable FailedCall failure) {
        List<Task> tasks = suspension.remaining();
        freeWorker(suspension);
        tasks.forEach(task -> requireNonNull(task.trouble).suspension = null);
        if (failure != null) {
            failed(tasks, failure, System.nanoTime());
        } else if (suspension.interrupted) {
            for (int i = tasks.size() - 1; i >= 0; i--) {
                putBack(tasks.get(i));
            }
        } else if (!tasks.isEmpty()) {
            succeeded(tasks::get, 0, tasks.size());
        }
    }

    /** Nobody waits for the task's stage or acknowledgment any more. */
    void leaveSuspension(Trouble trouble) {
        Suspension suspension = trouble.suspension;
        trouble.suspension = null;
        if (suspension != null
                && suspension.takesWorker
                && suspension.remaining().isEmpty()) {
            freeWorker(suspension);
        }
    }

    void freeWorker(Suspension suspension) {
        if (suspension.takesWorker) {
            suspension.takesWorker = false;
            scheduler.suspendedCalls--;
        }
    }
}
