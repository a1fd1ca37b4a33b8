package io.penstock.internal.wire;

import io.penstock.internal.support.JvmMemory;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.function.Consumer;
import org.apache.kafka.common.memory.MemoryPool;
import org.apache.kafka.common.network.InvalidReceiveException;
import org.jspecify.annotations.Nullable;

/**
 * Gives Kafka's channel the buffer for each response of one connection. Owned by the engine thread.
 *
 * <p>The JDK reads from a socket into a heap buffer by way of a temporary direct one, as large as the room that is left,
 * and keeps that for the life of the thread. So a large heap buffer would need the very memory whose lack it makes up for.
 * This class therefore fills such a buffer itself, a slice at a time, and hands it over when only the last slice is
 * missing. Until then it answers that it has no memory yet, and the selector asks again when more bytes have come.
 */
final class ChannelBuffers implements MemoryPool {

    private static final int SLICE_BYTES = 32 * 1024;

    /** The room that a response may take beside its one largest batch, for headers and other fields. */
    private static final int ENVELOPE_BYTES = 1024 * 1024;

    private final BufferPool pool;
    private final @Nullable ReadableByteChannel plainSocket;
    private final Consumer<ResponseTooLargeException> onRefusal;
    private @Nullable ByteBuffer filling;

    /**
     * Serves one connection.
     *
     * @param plainSocket null under TLS, which reads the socket through a small buffer of its own
     */
    ChannelBuffers(
            BufferPool pool, @Nullable ReadableByteChannel plainSocket, Consumer<ResponseTooLargeException> onRefusal) {
        this.pool = pool;
        this.plainSocket = plainSocket;
        this.onRefusal = onRefusal;
    }

    @Override
    public @Nullable ByteBuffer tryAllocate(int size) {
        ByteBuffer buffer = filling == null ? allocate(size) : filling;
        boolean ready = buffer.isDirect() || plainSocket == null || fillAllButOneSlice(buffer, plainSocket);
        filling = ready ? null : buffer;
        return ready ? buffer : null;
    }

    private ByteBuffer allocate(int size) {
        if (size - ENVELOPE_BYTES > JvmMemory.LIMITS.largestBatch()) {
            throw refuse("The response " + JvmMemory.LIMITS.explainTooLarge(size));
        }
        try {
            return pool.allocate(size);
        } catch (OutOfMemoryError heapIsFull) {
            throw refuse("The heap has no room now for the response of " + size + " bytes");
        }
    }

    /** The selector closes the connection on this exception. */
    private InvalidReceiveException refuse(String reason) {
        onRefusal.accept(new ResponseTooLargeException(reason));
        return new InvalidReceiveException(reason);
    }

    private static boolean fillAllButOneSlice(ByteBuffer buffer, ReadableByteChannel socket) {
        try {
            while (buffer.remaining() > SLICE_BYTES) {
                int read = socket.read(buffer.slice(buffer.position(), SLICE_BYTES));
                if (read < 0) {
                    throw new EOFException("The broker closed the connection within a response");
                } else if (read == 0) {
                    return false;
                }
                buffer.position(buffer.position() + read);
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void release(ByteBuffer buffer) {
        pool.release(buffer);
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
