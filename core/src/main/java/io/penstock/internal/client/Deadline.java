package io.penstock.internal.client;

import java.time.Duration;

/** When a call must return, on {@link System#nanoTime()}'s scale. */
record Deadline(long nanos) {

    /**
     * Longer timeouts are cut to this to avoid overflow, because callers pass {@code Long.MAX_VALUE} of any unit for
     * "no limit".
     */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    static Deadline after(Duration timeout) {
        return new Deadline(System.nanoTime() + checked(timeout).toNanos());
    }

    static Duration checked(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("Invalid negative timeout " + timeout.toMillis());
        }
        return timeout.compareTo(LONGEST) > 0 ? LONGEST : timeout;
    }

    long remainingNanos() {
        return Math.max(0, nanos - System.nanoTime());
    }

    Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    boolean hasPassed() {
        return remainingNanos() == 0;
    }
}
