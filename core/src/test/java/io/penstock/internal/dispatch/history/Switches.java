package io.penstock.internal.dispatch.history;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** What a trial tells its members' listeners, through a mapped file. The trial writes it, and any thread reads it. */
final class Switches {

    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final int STUCK_KEYS = 0;
    private static final int SLOW_MEMBER = 4;

    private final ByteBuffer bytes;

    Switches(Path directory) {
        bytes = map(directory.resolve("switches"), 8);
    }

    /** A new file is filled with zeros. */
    static ByteBuffer map(Path file, long size) {
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, size);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The lowest keys are the ones with the most traffic. */
    void stickKeysBelow(int key) {
        INTS.setVolatile(bytes, STUCK_KEYS, key);
    }

    void healKeys() {
        stickKeysBelow(0);
    }

    boolean isStuck(int key) {
        return key < (int) INTS.getVolatile(bytes, STUCK_KEYS);
    }

    void holdCallsOf(int member) {
        INTS.setVolatile(bytes, SLOW_MEMBER, member + 1);
    }

    void releaseCalls() {
        INTS.setVolatile(bytes, SLOW_MEMBER, 0);
    }

    boolean holdsCallsOf(int member) {
        return (int) INTS.getVolatile(bytes, SLOW_MEMBER) == member + 1;
    }
}
