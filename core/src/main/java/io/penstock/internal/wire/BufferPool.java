package io.penstock.internal.wire;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One engine's receive buffers. Large ones are direct and reused, as far as direct memory allows; the others are plain
 * garbage. It keeps no list of what is lent out, because re-authentication abandons buffers and hands back foreign ones.
 * Any thread may release; the state is guarded by this object's monitor.
 */
public final class BufferPool {

    private static final int SMALLEST_POOLED = 32 * 1024;

    private final List<ByteBuffer> idle = new ArrayList<>();
    private final LongSupplier limit;
    private final LongSupplier bytesInUse;
    private long idleBytes;
    private boolean usedSinceTrim;

    /** Idle buffers are kept only while they and {@code bytesInUse} together stay within the limit. */
    public BufferPool(LongSupplier limit, LongSupplier bytesInUse) {
        this.limit = limit;
        this.bytesInUse = bytesInUse;
    }

    /** The capacity of a new buffer for this many bytes. */
    public static long capacityFor(long size) {
        return size < SMALLEST_POOLED ? size : Long.highestOneBit(size - 1) << 1;
    }

    ByteBuffer allocate(int size) {
        long capacity = capacityFor(size);
        if (size < SMALLEST_POOLED || capacity > Math.min(limit.getAsLong() / 2, Integer.MAX_VALUE)) {
            return ByteBuffer.allocate(size);
        }
        ByteBuffer direct = reuse((int) capacity);
        if (direct == null) {
            direct = DirectBuffers.tryAllocate((int) capacity);
        }
        return direct == null ? ByteBuffer.allocate(size) : direct.clear().limit(size);
    }

    private synchronized @Nullable ByteBuffer reuse(int capacity) {
        usedSinceTrim = true;
        int best = -1;
        // From the end, since the buffer released last is the likeliest to be in the processor's cache.
        for (int i = idle.size() - 1; i >= 0; i--) {
            int candidate = idle.get(i).capacity();
            if (candidate >= capacity && (best < 0 || candidate < idle.get(best).capacity())) {
                best = i;
            }
        }
        // Only the collector frees a direct buffer, so one that is too large beats dropping one to make another.
        if (best >= 0 && (idle.get(best).capacity() == capacity || isOverLimit())) {
            return remove(best);
        }
        while (!idle.isEmpty() && isOverLimit()) {
            DirectBuffers.discard(remove(0));
        }
        return null;
    }

    private boolean isOverLimit() {
        return idleBytes + bytesInUse.getAsLong() > limit.getAsLong();
    }

    private ByteBuffer remove(int index) {
        ByteBuffer buffer = idle.remove(index);
        idleBytes -= buffer.capacity();
        return buffer;
    }

    public synchronized void release(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return;
        }
        if (idleBytes + buffer.capacity() <= limit.getAsLong()) {
            idle.add(buffer);
            idleBytes += buffer.capacity();
        } else {
            DirectBuffers.discard(buffer);
        }
    }

    /** Lets go of the idle buffers if none was needed since the last call. */
    public synchronized void trim() {
        if (!usedSinceTrim) {
            clear();
        }
        usedSinceTrim = false;
    }

    synchronized void clear() {
        idle.forEach(DirectBuffers::discard);
        idle.clear();
        idleBytes = 0;
    }
}
