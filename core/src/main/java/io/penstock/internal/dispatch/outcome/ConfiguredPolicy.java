package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.GrowingDelay;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import java.time.Duration;

/** The failure policy that {@code on-failure} and {@code retry.*} describe. */
record ConfiguredPolicy(OnFailure onFailure, DispatchSettings.Retry retry, Clock clock) implements FailurePolicy {

    /** Holds a record until an operator, a rebalance or a restart moves it. */
    static final Duration HOLD = Duration.ofDays(3650);

    private static final double JITTER = 0.2;

    @Override
    public Decision decide(Failure failure) {
        int attempt = failure.record().attempt();
        if (onFailure == OnFailure.RETRY) {
            // Nobody has asked to drop anything, so a record that must not be retried can only wait.
            return Decision.retryAfter(isNeverRetried(failure.error()) ? HOLD : delayAfter(attempt));
        }
        return failure.permanent() || attempt >= retry.maxAttempts()
                ? new Decision(onFailure, Duration.ZERO)
                : Decision.retryAfter(delayAfter(attempt));
    }

    /** Jitter shortens a delay, so that it still spreads retries at the longest, but never below the first. */
    Duration delayAfter(int attempt) {
        Duration full = new GrowingDelay(retry.initialDelay(), retry.multiplier(), retry.maxDelay()).after(attempt);
        long least = Math.min(full.toNanos(), retry.initialDelay().toNanos());
        return Duration.ofNanos(Math.max(least, (long) (full.toNanos() * (1 - JITTER * clock.random()))));
    }

    boolean isNeverRetried(Throwable error) {
        return retry.neverOn().stream()
                .anyMatch(type -> Causes.find(error, type).isPresent());
    }
}
