package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.support.GrowingDelay;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Spaces out one kind of call while nothing succeeds. So many failures cost nothing, and after them the gap grows with
 * each. Guarded by the circuit breaker's monitor.
 */
final class ProbePace {

    private static final GrowingDelay GAPS = new GrowingDelay(Duration.ofMillis(1), 1.4, Duration.ofMillis(400));
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final int leastFree;
    private final int mostFree;
    private int free;
    private long learntAt;
    private int failures;
    private long gapNanos;
    private long lastProbeAt;

    /** Between these two, the number of free failures follows the series that have lately ended in a success. */
    ProbePace(int leastFree, int mostFree) {
        this.leastFree = leastFree;
        this.mostFree = mostFree;
        free = leastFree;
    }

    void failed(long now) {
        if (failures == 0 && now - learntAt >= MEMORY_NANOS) {
            free = leastFree;
        }
        if (!isAtItsSlowest() && ++failures > free) {
            gapNanos = GAPS.after(failures - free).toNanos();
        }
    }

    boolean isAtItsSlowest() {
        return gapNanos >= GAPS.longest().toNanos();
    }

    long nextProbeAt() {
        return lastProbeAt + gapNanos;
    }

    void probed(long now) {
        lastProbeAt = now;
    }

    /** Where only some records fail, the next series is likely to be about as long as this one. */
    void succeeded(long now) {
        if (failures > free / 2) {
            free = Math.min(mostFree, Math.max(free, 2 * failures));
            learntAt = now;
        }
        failures = 0;
        gapNanos = 0;
    }
}
