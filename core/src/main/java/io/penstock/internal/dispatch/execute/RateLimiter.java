package io.penstock.internal.dispatch.execute;

import java.util.concurrent.TimeUnit;

/** Spaces a listener's calls out, across all of its threads. Guarded by its own monitor. */
final class RateLimiter {

    private static final double NANOS_PER_SECOND = 1e9;

    /** How much unused time may be made up for, which covers a timer that fires late. */
    private static final long SLACK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** The records started that time has not paid for yet; negative with time in hand. */
    private double owed;

    private long settledAt;

    RateLimiter(long now) {
        settledAt = now;
    }

    /** How long until the next call may start. */
    synchronized long delay(double rate, long now) {
        if (now - settledAt > 0) {
            owed = Math.max(owed - (now - settledAt) * rate / NANOS_PER_SECOND, -SLACK_NANOS * rate / NANOS_PER_SECOND);
            settledAt = now;
        }
        return owed <= 0 ? 0 : (long) Math.ceil(owed / rate * NANOS_PER_SECOND);
    }

    /** Negative for records that were not started after all. */
    synchronized void charge(int records) {
        owed += records;
    }

    /** The most records to take at once: a second's worth for a batch, and little for single calls. */
    static int portion(double rate, boolean batches) {
        return (int) Math.max(1, batches ? rate : rate * SLACK_NANOS / NANOS_PER_SECOND);
    }
}
