package io.penstock.internal.support;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A wait that grows with each failure in a row, up to a limit. */
public record GrowingDelay(Duration first, double multiplier, Duration longest) {

    public static GrowingDelay doubling(Duration first, Duration longest) {
        return new GrowingDelay(first, 2, longest);
    }

    /** The wait after so many failures, of which there must be at least one. */
    public Duration after(int failures) {
        // The cap keeps a first wait of zero from being multiplied by infinity.
        double growth = Math.min(Math.pow(multiplier, failures - 1), Long.MAX_VALUE);
        return Duration.ofNanos((long) Math.min(nanos(first) * growth, nanos(longest)));
    }

    private static double nanos(Duration duration) {
        return (double) TimeUnit.NANOSECONDS.convert(duration);
    }
}
