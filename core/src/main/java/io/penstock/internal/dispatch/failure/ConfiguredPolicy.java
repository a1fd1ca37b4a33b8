package io.penstock.internal.dispatch.failure;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The failure policy that {@code on-failure} and {@code retry.*} describe. */
record ConfiguredPolicy(OnFailure onFailure, DispatchSettings.Retry retry) implements FailurePolicy {

    /** Holds a record until an operator, a rebalance or a restart moves it. */
    static final Duration HOLD = Duration.ofDays(3650);

    private static final double JITTER = 0.2;
    private static final int MAX_CAUSES = 32;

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

    /** Jitter only shortens a delay, so that it still spreads retries once they have reached the longest. */
    Duration delayAfter(int attempt) {
        double growth = Math.min(Math.pow(retry.multiplier(), attempt - 1), Long.MAX_VALUE);
        double nanos = Math.min(retry.initialDelay().toNanos() * growth, (double)
                retry.maxDelay().toNanos());
        return Duration.ofNanos(
                (long) (nanos * (1 - JITTER * ThreadLocalRandom.current().nextDouble())));
    }

    boolean isNeverRetried(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(cause -> retry.neverOn().stream().anyMatch(type -> type.isInstance(cause)));
    }
}
