package io.penstock.internal.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Snappy as Java producers frame it (a header, then chunks with a length in front), or as one raw block. */
final class SnappyCodec implements Codec {

    private static final byte[] MAGIC = {(byte) 0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0};

    /** The magic and two version fields, whose byte order differs between producers. */
    private static final int HEADER_BYTES = 16;

    /** Loads the native library now, as the other codecs do, so that a failure to load is not taken for bad data. */
    SnappyCodec() {
        Snappy.getNativeLibraryVersion();
    }

    @Override
    public int inflate(byte[] source, int length, byte[] target, int start) throws IOException {
        long size = walk(source, length, target, start, target.length - start);
        return size > target.length - start ? FAILED : (int) size;
    }

    @Override
    public long measure(byte[] source, int length, int limit) throws IOException {
        return walk(source, length, null, 0, limit);
    }

    /** Stops at the first chunk that takes the size above {@code room}. Without a target it only validates. */
    private static long walk(byte[] source, int length, byte @Nullable [] target, int start, int room)
            throws IOException {
        ByteBuffer input = ByteBuffer.wrap(source, 0, length);
        boolean framed = skipHeader(source, input);
        long size = 0;
        while (input.hasRemaining() && size <= room) {
            int chunkLength = framed ? chunkLength(input) : length;
            int chunk = input.position();
            // The native code trusts this length, so it must be checked against the room first.
            long inflated = Integer.toUnsignedLong(Snappy.uncompressedLength(source, chunk, chunkLength));
            if (target == null) {
                if (!Snappy.isValidCompressedBuffer(source, chunk, chunkLength)) {
                    throw new IOException("a chunk is invalid");
                }
            } else if (size + inflated <= room) {
                Snappy.uncompress(source, chunk, chunkLength, target, start + (int) size);
            }
            size += inflated;
            input.position(chunk + chunkLength);
            // Framed streams may be concatenated.
            skipHeader(source, input);
        }
        return size;
    }

    private static boolean skipHeader(byte[] source, ByteBuffer input) {
        int at = input.position();
        boolean found = input.remaining() >= HEADER_BYTES
                && Arrays.equals(source, at, at + MAGIC.length, MAGIC, 0, MAGIC.length);
        if (found) {
            input.position(at + HEADER_BYTES);
        }
        return found;
    }

    private static int chunkLength(ByteBuffer input) throws IOException {
        int length = input.remaining() < Integer.BYTES ? -1 : input.getInt();
        if (length <= 0 || length > input.remaining()) {
            throw new IOException("a chunk is cut off");
        }
        return length;
    }
}
