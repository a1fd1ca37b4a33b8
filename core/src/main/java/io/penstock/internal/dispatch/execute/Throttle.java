package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.EarliestAlarm;
import java.util.concurrent.TimeUnit;

/**
 * Decides how many records the next run may take, by the rate limit, the batch settings and the pace of calls. When the
 * answer is none for now, it has a thread woken once that time is over.
 */
final class Throttle {

    private static final long LONGEST_HOLD_NANOS = TimeUnit.HOURS.toNanos(1);

    private final DispatchSettings settings;
    private final LiveSettings live;
    private final boolean batches;
    private final RateLimiter rateLimiter;
    private final CallPace pace;
    private final ReadyQueues ready;
    private final EarliestAlarm alarm;
    private boolean holding;
    private boolean holdsNewRecords;
    private boolean holdsRetries;

    Throttle(DispatchContext context, RateLimiter rateLimiter, CallPace pace, ReadyQueues ready, SchedulerLock lock) {
        this.rateLimiter = rateLimiter;
        this.pace = pace;
        this.ready = ready;
        settings = context.settings();
        live = context.live();
        batches = context.handler().takesBatches();
        alarm = new EarliestAlarm(context.clock(), context.control(), lock, this::release);
    }

    /** Whether waking a thread is pointless until {@link #release}. */
    boolean isHolding() {
        return holding;
    }

    void release() {
        holding = false;
    }

    /** For every change of a queue. */
    void review(PartitionQueue queue) {
        if (holding && ((!holdsRetries && queue.hasRetry()) || (!holdsNewRecords && queue.hasNewWork()))) {
            release();
        }
    }

    /** Zero if the run must wait. */
    int allowance(long now) {
        int limit = batches ? settings.batchMaxSize() : pace.runSize();
        long delay = 0;
        double rate = live.rateLimit();
        if (rate > 0) {
            limit = Math.min(limit, RateLimiter.portion(rate, batches));
            delay = rateLimiter.delay(rate, now);
        }
        if (delay == 0 && batches && !settings.batchMaxWait().isZero()) {
            delay = untilBatchIsDue(limit, now);
        }
        holding = false;
        if (delay > 0) {
            hold(true, true, now + Math.min(delay, LONGEST_HOLD_NANOS));
            return 0;
        }
        return limit;
    }

    /** No record of these kinds can start, before this time or a {@link #release}, and there is none of another kind. */
    void hold(boolean newRecords, boolean retries, long until) {
        holding = true;
        holdsNewRecords = newRecords;
        holdsRetries = retries;
        alarm.setFor(until);
    }

    /** Negative for records that were not started after all. */
    void charge(int records) {
        if (records != 0 && live.rateLimit() > 0) {
            rateLimiter.charge(records);
        }
    }

    private long untilBatchIsDue(int size, long now) {
        long waiting = 0;
        long since = now;
        for (PartitionQueue queue : ready) {
            waiting += queue.unroutedCount();
            if (waiting >= size || queue.hasOlderWork() || !queue.hasRoom()) {
                return 0;
            }
            since = Math.min(since, queue.unroutedSince());
        }
        return Math.max(0, since + settings.batchMaxWait().toNanos() - now);
    }
}
