package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.support.GrowingDelay;
import java.time.Duration;

/**
 * Spaces out one kind of call while nothing succeeds. The gap starts so short that a few bad records in a row cost
 * nothing, and grows with each further failure. Guarded by the circuit breaker's monitor.
 */
final class ProbePace {

    private static final Duration FIRST_GAP = Duration.ofMillis(1);
    private static final Duration LONGEST_GAP = Duration.ofMillis(400);

    private final GrowingDelay gaps;
    private int failures;
    private long gapNanos;
    private long lastProbeAt;

    ProbePace(double growth) {
        gaps = new GrowingDelay(FIRST_GAP, growth, LONGEST_GAP);
    }

    void failed() {
        if (!isAtItsSlowest()) {
            gapNanos = gaps.after(++failures).toNanos();
        }
    }

    boolean isAtItsSlowest() {
        return gapNanos >= LONGEST_GAP.toNanos();
    }

    long nextProbeAt() {
        return lastProbeAt + gapNanos;
    }

    void probed(long now) {
        lastProbeAt = now;
    }

    void reset() {
        failures = 0;
        gapNanos = 0;
    }
}
