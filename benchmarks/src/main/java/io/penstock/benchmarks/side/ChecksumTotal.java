package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import java.util.function.ToLongFunction;

/** Sums the checksum terms of one pass. Listener threads add; the main thread resets, waits and verifies. */
final class ChecksumTotal {

    static final long PATIENCE_NANOS = 30_000_000_000L;

    private final LongAdder sum = new LongAdder();
    private volatile boolean started;
    private volatile boolean blocking;
    private volatile boolean blocked;
    private volatile Reading first = Reading.now();

    /** A reading of the wall clock and of the process's CPU clock. */
    record Reading(long nanos, long cpuNanos) {

        private static final com.sun.management.OperatingSystemMXBean SYSTEM =
                ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class);

        static Reading now() {
            return new Reading(System.nanoTime(), SYSTEM.getProcessCpuTime());
        }
    }

    void add(long terms) {
        if (!started) {
            start();
        }
        sum.add(terms);
    }

    <T> void addAll(Iterable<T> values, ToLongFunction<T> term) {
        long terms = 0;
        for (T value : values) {
            terms += term.applyAsLong(value);
        }
        if (terms != 0) {
            add(terms);
        }
    }

    void reset() {
        sum.reset();
        started = false;
    }

    /** Makes every call after the next reset wait for good, as a stuck listener would. */
    void block() {
        blocking = true;
    }

    long sum() {
        return sum.sum();
    }

    int count() {
        return Checksum.count(sum());
    }

    /** When the first record of the pass arrived; joining the group lies before it. */
    Reading first() {
        return first;
    }

    void awaitBlocked() {
        await(() -> blocked ? 1 : 0, 1);
    }

    /** Gives up only when the count stands still, since a side that fell behind needs long to catch up. */
    static void await(IntSupplier count, int wanted) {
        long deadline = 0;
        int before = -1;
        for (int now = count.getAsInt(); now < wanted; now = count.getAsInt()) {
            if (now != before) {
                before = now;
                deadline = System.nanoTime() + PATIENCE_NANOS;
            } else if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("Only " + now + " of " + wanted + " records arrived");
            }
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void verify(long sum, long expected) {
        if (sum != expected) {
            throw new IllegalStateException("Expected %d records with checksum %x, but got %d with checksum %x"
                    .formatted(Checksum.count(expected), expected, Checksum.count(sum), sum));
        }
    }

    private synchronized void start() {
        while (blocking) {
            blocked = true;
            LockSupport.park();
        }
        if (!started) {
            first = Reading.now();
            started = true;
        }
    }
}
