package io.penstock.internal.support;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * The bytes that all running listeners may buffer together, and each one's share of them. Shares are equal, except that
 * a listener never gets more than its own maximum, and what it leaves goes to the others. Safe on any thread: the lists
 * are guarded by this object's monitor, and a share is read without it.
 */
public final class TotalBufferBudget {

    /** The budget of this process. */
    public static final TotalBufferBudget PROCESS = new TotalBufferBudget(defaultTotal(JvmMemory.LIMITS));

    /** The smallest share, so that each listener can make progress however many there are. */
    private static final long LEAST_SHARE = 64 * 1024;

    private final long defaultTotal;
    private final List<Limit> limits = new ArrayList<>();
    private final List<Share> shares = new ArrayList<>();

    TotalBufferBudget(long defaultTotal) {
        this.defaultTotal = defaultTotal;
    }

    /** An eighth of the heap, and half of the direct memory up to as much again. The application needs the rest. */
    static long defaultTotal(JvmMemory limits) {
        return limits.heap() / 8 + Math.min(limits.direct() / 2, limits.heap() / 8);
    }

    public synchronized long total() {
        return limits.stream().mapToLong(limit -> limit.bytes).min().orElse(defaultTotal);
    }

    /**
     * Replaces the default total until the result is closed. Where several applications in one JVM each set a total, the
     * lowest holds.
     */
    public synchronized Limit limitTo(long bytes) {
        if (bytes < LEAST_SHARE) {
            throw new IllegalArgumentException("total-buffered-bytes must be at least 64KB, but is " + bytes + "B");
        }
        Limit limit = new Limit(bytes);
        limits.add(limit);
        divide();
        return limit;
    }

    /** Gives a listener a share of at most {@code maxBytes}, until the result is closed. */
    public synchronized Share join(long maxBytes) {
        Share share = new Share(maxBytes);
        shares.add(share);
        shares.sort(Comparator.comparingLong(each -> each.maxBytes));
        divide();
        return share;
    }

    private synchronized void withdraw(Object limitOrShare) {
        limits.removeIf(limitOrShare::equals);
        shares.removeIf(limitOrShare::equals);
        divide();
    }

    /** The lowest maximum comes first, so that what it cannot use is divided among the rest. */
    private void divide() {
        long left = total();
        int takers = shares.size();
        for (Share share : shares) {
            long bytes = Math.min(share.maxBytes, Math.max(LEAST_SHARE, left / takers--));
            share.bytes = bytes;
            left -= bytes;
        }
    }

    /** A total that an application has set. */
    public final class Limit implements AutoCloseable {

        private final long bytes;

        private Limit(long bytes) {
            this.bytes = bytes;
        }

        @Override
        public void close() {
            withdraw(this);
        }
    }

    /** What one listener may buffer right now. It changes as others start and stop, and costs one volatile read. */
    public final class Share implements LongSupplier, AutoCloseable {

        private final long maxBytes;
        private volatile long bytes;

        private Share(long maxBytes) {
            this.maxBytes = maxBytes;
        }

        @Override
        public long getAsLong() {
            return bytes;
        }

        @Override
        public void close() {
            withdraw(this);
        }
    }
}
