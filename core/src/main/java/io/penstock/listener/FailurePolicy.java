package io.penstock.listener;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/**
 * Decides what becomes of a record whose listener failed, in place of {@code on-failure} and {@code retry.*}. The
 * circuit breaker still applies. Several threads may call it at once; if it throws, the record is retried.
 */
@FunctionalInterface
public interface FailurePolicy {

    Decision decide(Failure failure);

    /**
     * One failed attempt.
     *
     * @param error what the listener or the deserializer threw
     * @param permanent whether another attempt is pointless: the bytes can never bind, or the error or one of its causes
     *     is listed in {@code retry.never-on}
     */
    record Failure(String listenerId, RecordInfo record, Throwable error, boolean permanent) {}

    /**
     * The next step.
     *
     * @param delay the wait before a retry
     */
    record Decision(OnFailure action, Duration delay) {

        public Decision {
            requireNonNull(action, "action");
            if (delay.isNegative()) {
                throw new IllegalArgumentException("The delay before a retry must not be negative: " + delay);
            }
        }

        public static Decision retryAfter(Duration delay) {
            return new Decision(OnFailure.RETRY, delay);
        }

        public static Decision deadLetter() {
            return new Decision(OnFailure.DEAD_LETTER, Duration.ZERO);
        }

        public static Decision skip() {
            return new Decision(OnFailure.SKIP, Duration.ZERO);
        }

        public static Decision stop() {
            return new Decision(OnFailure.STOP, Duration.ZERO);
        }
    }
}
