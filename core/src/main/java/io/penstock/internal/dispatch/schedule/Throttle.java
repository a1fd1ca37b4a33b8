package io.penstock.internal.dispatch.schedule;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides how many records the next run may take, by the rate limit, the batch settings and the pace of calls. */
final class Throttle {

    private final Scheduler scheduler;
    private final ListenerContext context;
    private boolean holding;
    private @Nullable Future<?> timer;
    private long timerDue;

    Throttle(Scheduler scheduler) {
        this.scheduler = scheduler;
        this.context = scheduler.context;
    }

    /** Whether waking a thread is pointless until {@link #release}. */
    boolean isHolding() {
        return holding;
    }

    void release() {
        holding = false;
    }

    /** Zero if the run must wait; a thread is woken when that time is over. */
    int allowance(long now) {
        int limit = context.batches ? context.settings.batchMaxSize() : scheduler.pace.runSize();
        long delay = 0;
        double rate = context.controls.rateLimit();
        if (rate > 0) {
            limit = Math.min(limit, RateLimiter.portion(rate, context.batches));
            delay = context.rateLimiter.delay(rate, now);
        }
        if (delay == 0 && context.batches && !context.settings.batchMaxWait().isZero()) {
            delay = untilBatchIsDue(limit, now);
        }
        holding = delay > 0;
        if (holding) {
            wakeAfter(delay, now);
        }
        return holding ? 0 : limit;
    }

    void charge(int records) {
        if (records != 0 && context.controls.rateLimit() > 0) {
            context.rateLimiter.charge(records);
        }
    }

    private long untilBatchIsDue(int size, long now) {
        long waiting = 0;
        long longestWait = 0;
        for (Claim claim : scheduler.rotation()) {
            Backlog backlog = claim.backlog;
            waiting += backlog.fresh();
            if (waiting >= size || backlog.hasOlderWork() || !claim.memory.hasRoom()) {
                return 0;
            }
            if (backlog.fresh() > 0) {
                longestWait = Math.max(longestWait, now - backlog.head().admittedAt);
            }
        }
        return Math.max(0, context.settings.batchMaxWait().toNanos() - longestWait);
    }

    private void wakeAfter(long delay, long now) {
        long capped = Math.min(delay, TimeUnit.HOURS.toNanos(1));
        if (timer == null || now + capped - timerDue < 0) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerDue = now + capped;
            timer = context.control.after(
                    capped,
                    () -> scheduler.locked(() -> {
                        timer = null;
                        release();
                    }));
        }
    }
}
