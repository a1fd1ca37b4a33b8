package io.penstock.internal.wire;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import org.apache.kafka.common.memory.MemoryPool;
import org.jspecify.annotations.Nullable;

/**
 * Receive buffers. Large ones are direct and reused; small ones are plain garbage. It never refuses, because the
 * selector would stop reading heartbeats too, and it keeps no list of what is lent out, because re-authentication
 * abandons buffers and hands back foreign ones. Any thread may release; the state is guarded by this object's monitor.
 */
public final class BufferPool implements MemoryPool {

    private static final int SMALLEST_POOLED = 32 * 1024;

    /** Direct buffers that some pool has let go. Until the collector frees them, they are cheaper than new ones. */
    private static final Queue<WeakReference<ByteBuffer>> DISCARDED = new ConcurrentLinkedQueue<>();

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

    @Override
    public ByteBuffer tryAllocate(int size) {
        long capacity = capacityFor(size);
        if (size < SMALLEST_POOLED || capacity > Math.min(limit.getAsLong() / 2, Integer.MAX_VALUE)) {
            return ByteBuffer.allocate(size);
        }
        ByteBuffer reused = reuse((int) capacity);
        try {
            return (reused != null ? reused : allocate((int) capacity)).clear().limit(size);
        } catch (OutOfMemoryError directMemoryExhausted) {
            return ByteBuffer.allocate(size);
        }
    }

    private static ByteBuffer allocate(int capacity) {
        DISCARDED.removeIf(reference -> reference.refersTo(null));
        for (WeakReference<ByteBuffer> reference : List.copyOf(DISCARDED)) {
            ByteBuffer buffer = reference.get();
            // Only one thread can succeed in removing it.
            if (buffer != null && buffer.capacity() == capacity && DISCARDED.remove(reference)) {
                return buffer;
            }
        }
        return ByteBuffer.allocateDirect(capacity);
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
            DISCARDED.add(new WeakReference<>(remove(0)));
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

    @Override
    public synchronized void release(ByteBuffer buffer) {
        if (buffer.isDirect() && idleBytes + buffer.capacity() <= limit.getAsLong()) {
            idle.add(buffer);
            idleBytes += buffer.capacity();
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
        idle.forEach(buffer -> DISCARDED.add(new WeakReference<>(buffer)));
        idle.clear();
        idleBytes = 0;
    }

    @Override
    public long size() {
        return Long.MAX_VALUE;
    }

    @Override
    public long availableMemory() {
        return Long.MAX_VALUE;
    }

    @Override
    public boolean isOutOfMemory() {
        return false;
    }
}
