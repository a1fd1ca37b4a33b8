package io.penstock.internal.wire;

import io.penstock.internal.support.JvmMemory;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the engines of a process get direct buffers. It makes none that would take the whole process above half of its
 * direct memory: the application's own sockets and files need the rest, and a refusal by the JVM costs a full collection.
 * Safe on any thread; the state is guarded by this class's monitor.
 */
final class DirectBuffers {

    private static final List<BufferPoolMXBean> USAGE =
            ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                    .filter(pool -> pool.getName().equals("direct"))
                    .toList();

    /** Buffers that some pool has let go. Until the collector frees them, they are cheaper than new ones. */
    private static final List<WeakReference<ByteBuffer>> DISCARDED = new ArrayList<>();

    private DirectBuffers() {}

    /** Null if direct memory is short. */
    static synchronized @Nullable ByteBuffer tryAllocate(int capacity) {
        DISCARDED.removeIf(reference -> reference.refersTo(null));
        for (int i = DISCARDED.size() - 1; i >= 0; i--) {
            ByteBuffer buffer = DISCARDED.get(i).get();
            if (buffer != null && buffer.capacity() == capacity) {
                DISCARDED.remove(i);
                return buffer;
            }
        }
        long used = USAGE.stream().mapToLong(BufferPoolMXBean::getTotalCapacity).sum();
        try {
            return used + capacity > JvmMemory.LIMITS.direct() / 2 ? null : ByteBuffer.allocateDirect(capacity);
        } catch (OutOfMemoryError takenMeanwhile) {
            return null;
        }
    }

    static synchronized void discard(ByteBuffer buffer) {
        DISCARDED.add(new WeakReference<>(buffer));
    }

    /** Recognises a lack of direct memory by its message, because the JVM has no exception class for it. */
    static boolean isShortage(OutOfMemoryError error) {
        return String.valueOf(error.getMessage()).contains("direct buffer memory");
    }
}
