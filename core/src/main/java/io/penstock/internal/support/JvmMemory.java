package io.penstock.internal.support;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** The most heap and the most direct memory that a JVM may use, in bytes. */
public record JvmMemory(long heap, long direct) {

    public static final JvmMemory LIMITS = ofThisJvm();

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
