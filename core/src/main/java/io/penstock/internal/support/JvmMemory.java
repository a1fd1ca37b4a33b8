package io.penstock.internal.support;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** The most heap and the most direct memory that a JVM may use, in bytes. */
public record JvmMemory(long heap, long direct) {

    public static final JvmMemory LIMITS = ofThisJvm();

    /** The limit for one record batch, however large the heap is. */
    public static final int MAX_BATCH_BYTES = 256 << 20;

    /** A batch is on the heap as it was fetched, as it was decoded, and as what the listener is given. */
    private static final int BATCHES_PER_HEAP = 4;

    /** The most that one record batch may take, fetched or decoded. */
    public int largestBatch() {
        return (int) Math.min(MAX_BATCH_BYTES, heap / BATCHES_PER_HEAP);
    }

    /** Says of something above {@link #largestBatch} what it needs, in words that follow their subject. */
    public String explainTooLarge(long bytes) {
        if (bytes > MAX_BATCH_BYTES) {
            return "takes more than the limit of " + mebibytes(MAX_BATCH_BYTES) + " MiB";
        }
        // Some garbage collectors keep back up to a ninth of -Xmx, so the advice includes a margin.
        long needed = mebibytes(bytes * BATCHES_PER_HEAP * 8 / 7);
        return "takes " + mebibytes(bytes) + " MiB, more than the limit of " + (largestBatch() >> 20)
                + " MiB, which is a quarter of the heap. It needs -Xmx" + needed + "m";
    }

    private static long mebibytes(long bytes) {
        return (bytes + (1 << 20) - 1) >> 20;
    }

    private static JvmMemory ofThisJvm() {
        long heap = Runtime.getRuntime().maxMemory();
        long direct = maxDirectMemorySize();
        return new JvmMemory(heap, direct > 0 ? direct : heap);
    }

    /** Zero if the option is not set, which makes the direct limit that of the heap. */
    private static long maxDirectMemorySize() {
        try {
            return Long.parseLong(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .getVMOption("MaxDirectMemorySize")
                    .getValue());
        } catch (RuntimeException | LinkageError notHotSpot) {
            return 0;
        }
    }
}
