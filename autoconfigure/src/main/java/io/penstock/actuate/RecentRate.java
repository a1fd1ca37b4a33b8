package io.penstock.actuate;

import io.micrometer.core.instrument.Clock;
import java.util.function.DoubleSupplier;

/** A counter's growth a second over the last 30 to 60 seconds, worked out when it is read. Guarded by its own lock. */
final class RecentRate implements DoubleSupplier {

    private static final long WINDOW_NANOS = 30_000_000_000L;

    private record Reading(long nanos, double count) {}

    private final DoubleSupplier counter;
    private final Clock clock;
    private Reading older;
    private Reading newer;

    RecentRate(DoubleSupplier counter, Clock clock) {
        this.counter = new RunningTotal(counter);
        this.clock = clock;
        this.older = new Reading(clock.monotonicTime(), 0);
        this.newer = older;
    }

    @Override
    public synchronized double getAsDouble() {
        Reading now = new Reading(clock.monotonicTime(), counter.getAsDouble());
        if (now.nanos() - newer.nanos() >= WINDOW_NANOS) {
            older = newer;
            newer = now;
        }
        return (now.count() - older.count()) * 1e9 / Math.max(1, now.nanos() - older.nanos());
    }
}
