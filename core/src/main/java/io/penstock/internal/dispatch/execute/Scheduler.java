package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.outcome.CircuitBreaker;
import io.penstock.internal.dispatch.outcome.GiveUps;
import io.penstock.internal.dispatch.outcome.OpenCalls;
import io.penstock.internal.dispatch.outcome.Outcomes;
import io.penstock.internal.dispatch.outcome.RetryTimer;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.Clock;
import java.util.concurrent.ExecutorService;
import java.util.function.IntSupplier;

/**
 * Hands runnable records to threads, taking the partitions in turn, and holds the parts that one lock guards. The pool has
 * one for all its members; in thread-per-consumer each member has its own.
 */
final class Scheduler {

    private final DispatchContext context;
    private final SchedulerLock lock = new SchedulerLock();
    private final ReadyQueues ready = new ReadyQueues();
    private final CallPace pace = new CallPace();
    private final Acknowledging acknowledging;
    private final Throttle throttle;
    private final GiveUps giveUps;
    private final Outcomes outcomes;
    private final OpenCalls openCalls;
    private final RetryTimer retryTimer;
    private final CallRuns runs;
    private final ExecutorService stageFailures;
    private final IntSupplier mostRetries;
    private long fillings;
    private boolean retriesAreHeld;

    /**
     * Starts with no thread and no partition.
     *
     * @param rateLimiter the listener's, which may serve other schedulers too
     * @param mostRetries how many workers may be busy with records that have failed before
     */
    Scheduler(DispatchContext context, Acknowledging acknowledging, RateLimiter rateLimiter, IntSupplier mostRetries) {
        this.mostRetries = mostRetries;
        this.context = context;
        this.acknowledging = acknowledging;
        throttle = new Throttle(context, rateLimiter, pace, ready, lock);
        giveUps = new GiveUps(
                context.id(),
                context.publisher(),
                context.tallies(),
                context.clock(),
                task -> context.control().execute(() -> lock.execute(task)));
        outcomes = new Outcomes(
                giveUps,
                context.breaker(),
                context.tallies(),
                context.stopSwitch(),
                acknowledging == Acknowledging.CUMULATIVELY);
        openCalls = new OpenCalls(context.id(), outcomes, context.tallies());
        retryTimer = new RetryTimer(context.clock(), context.control(), lock, context.breaker(), giveUps);
        runs = new CallRuns(outcomes, throttle);
        stageFailures = context.threads().onDemand(context.id() + "-failures");
    }

    DispatchContext context() {
        return context;
    }

    SchedulerLock lock() {
        return lock;
    }

    ReadyQueues ready() {
        return ready;
    }

    CallPace pace() {
        return pace;
    }

    Acknowledging acknowledging() {
        return acknowledging;
    }

    GiveUps giveUps() {
        return giveUps;
    }

    Outcomes outcomes() {
        return outcomes;
    }

    OpenCalls openCalls() {
        return openCalls;
    }

    CallRuns runs() {
        return runs;
    }

    /** Judges failed stages, since the thread that completes one may be anybody's and must not run a user's policy. */
    ExecutorService stageFailures() {
        return stageFailures;
    }

    int busyWorkers() {
        return runs.activeCount() + openCalls.occupiedWorkers();
    }

    /** Whether a thread that asked now might get records. */
    boolean hasWork() {
        return ready.size() > 0
                && !throttle.isHolding()
                && !context.stopSwitch().isHalted();
    }

    /** For every change of a queue. */
    void review(PartitionQueue queue) {
        ready.offer(queue);
        if (retriesAreHeld && mayRetry()) {
            retriesAreHeld = false;
            throttle.release();
        }
        throttle.review(queue);
        retryTimer.review(queue);
    }

    /** More records have arrived, which may complete a batch, or a limit has changed. */
    void reconsiderHolding() {
        throttle.release();
    }

    /** Returns whether the run has got records. */
    boolean fill(CallRun run, long now) {
        int limit = ready.size() == 0 || context.stopSwitch().isHalted() ? 0 : throttle.allowance(now);
        if (limit == 0) {
            return false;
        }
        CircuitBreaker breaker = context.breaker();
        boolean pacing = breaker.isPacing();
        long nextProbeAt = pacing ? breaker.nextNewProbeAt() : now;
        boolean newRecords = nextProbeAt <= now;
        boolean retries = mayRetry();
        run.beginFilling(++fillings, pacing && !run.isBatch() ? 1 : limit, newRecords, retries);
        takeInTurn(run);
        if (run.size() == 0) {
            if (!newRecords || !retries) {
                retriesAreHeld = !retries;
                throttle.hold(!newRecords, !retries, newRecords ? Clock.NEVER : nextProbeAt);
            }
            return false;
        }
        if (pacing && run.record(run.size() - 1).attempt() == 1) {
            breaker.probedNew(now);
        }
        runs.activate(run, now);
        return true;
    }

    private boolean mayRetry() {
        return runs.retryCount() + openCalls.occupiedByRetries() < mostRetries.getAsInt();
    }

    /** A queue that still has work afterwards gets a new turn from {@link #review}. */
    private void takeInTurn(CallRun run) {
        int turns = ready.size();
        while (turns > 0 && run.wantsMore()) {
            run.takeFrom(ready.next());
            turns--;
        }
        // A retry runs alone, so it can only start from the queue that comes first. Each must get that place.
        if (turns == 0 && run.isBatch() && ready.size() > 1) {
            ready.offer(ready.next());
        }
    }
}
