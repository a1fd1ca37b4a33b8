package io.penstock.internal.support;

import java.util.concurrent.TimeUnit;

/** Keeps a repeating fault from flooding the log. Guarded by its own monitor. */
public final class LogBudget {

    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final int linesPerPeriod;
    private long periodStart = System.nanoTime();
    private int used;

    public LogBudget(int linesPerPeriod) {
        this.linesPerPeriod = linesPerPeriod;
    }

    public synchronized boolean allowsLine() {
        long now = System.nanoTime();
        if (now - periodStart >= PERIOD_NANOS) {
            periodStart = now;
            used = 0;
        }
        if (used == linesPerPeriod) {
            return false;
        }
        used++;
        return true;
    }
}
