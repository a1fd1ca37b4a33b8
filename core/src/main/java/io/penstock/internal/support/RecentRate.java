package io.penstock.internal.support;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;

/**
 * How fast a total has grown lately. The rate is worked out when it is read, so counting pays nothing for it. If it is
 * read regularly, it covers between one and two windows. Guarded by its own lock.
 */
public final class RecentRate {

    private record Reading(long nanos, double total) {}

    private final DoubleSupplier total;
    private final long windowNanos;
    private final long shortestSpanNanos;
    private Reading older;
    private Reading newer;

    /**
     * Starts from a total of zero.
     *
     * @param shortestSpan growth is spread over at least this long, which damps the readings soon after the start
     */
    public RecentRate(DoubleSupplier total, long startNanos, Duration window, Duration shortestSpan) {
        this.total = total;
        this.windowNanos = TimeUnit.NANOSECONDS.convert(window);
        this.shortestSpanNanos = Math.max(1, TimeUnit.NANOSECONDS.convert(shortestSpan));
        this.older = new Reading(startNanos, 0);
        this.newer = older;
    }

    public synchronized double perSecond(long nowNanos) {
        Reading now = new Reading(nowNanos, total.getAsDouble());
        if (nowNanos - newer.nanos() >= windowNanos) {
            older = newer;
            newer = now;
        }
        return (now.total() - older.total()) * 1e9 / Math.max(shortestSpanNanos, nowNanos - older.nanos());
    }
}
