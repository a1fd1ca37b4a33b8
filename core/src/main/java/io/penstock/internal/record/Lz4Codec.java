package io.penstock.internal.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** One LZ4 frame of independent blocks. Its optional checksums are skipped: the batch's CRC covers the same bytes. */
final class Lz4Codec implements Codec {

    private static final int MAGIC = 0x184D2204;
    private static final int VERSION_MASK = 0xC0;
    private static final int VERSION_1 = 0x40;
    private static final int BLOCK_CHECKSUM_FLAG = 0x10;
    private static final int CONTENT_SIZE_FLAG = 0x08;
    private static final int FLAGS_OFFSET = 4;
    private static final int BLOCK_SIZE_OFFSET = 5;
    private static final int MIN_HEADER_BYTES = 7;

    private final LZ4SafeDecompressor blocks = LZ4Factory.fastestInstance().safeDecompressor();

    @Override
    public int inflate(byte[] source, int length, byte[] target, int start) throws IOException {
        Frame frame = new Frame(source, length);
        int at = start;
        while (frame.nextBlock()) {
            int size = inflateBlock(frame, target, at);
            if (size == FAILED) {
                return FAILED;
            }
            at += size;
        }
        return at - start;
    }

    @Override
    public long measure(byte[] source, int length, int limit) throws IOException {
        Frame frame = new Frame(source, length);
        byte[] discarded = new byte[frame.maxBlockBytes];
        long total = 0;
        while (total <= limit && frame.nextBlock()) {
            int size = inflateBlock(frame, discarded, 0);
            if (size == FAILED) {
                throw new IOException("a block is invalid");
            }
            total += size;
        }
        return total;
    }

    private int inflateBlock(Frame frame, byte[] target, int at) {
        byte[] source = frame.source;
        int room = target.length - at;
        if (frame.stored) {
            if (frame.blockLength > room) {
                return FAILED;
            }
            System.arraycopy(source, frame.blockStart, target, at, frame.blockLength);
            return frame.blockLength;
        }
        try {
            return blocks.decompress(source, frame.blockStart, frame.blockLength, target, at, room);
        } catch (LZ4Exception e) {
            return FAILED;
        }
    }

    /** Steps through a frame's blocks. */
    private static final class Frame {

        private final byte[] source;
        private final ByteBuffer input;
        private final int maxBlockBytes;
        private final int checksumBytes;
        private int blockStart;
        private int blockLength;
        private boolean stored;

        Frame(byte[] source, int length) throws IOException {
            this.source = source;
            input = ByteBuffer.wrap(source, 0, length).order(ByteOrder.LITTLE_ENDIAN);
            skip(MIN_HEADER_BYTES);
            int flags = source[FLAGS_OFFSET];
            if (input.getInt(0) != MAGIC || (flags & VERSION_MASK) != VERSION_1) {
                throw new IOException("it is not an LZ4 frame");
            }
            skip((flags & CONTENT_SIZE_FLAG) == 0 ? 0 : Long.BYTES);
            checksumBytes = (flags & BLOCK_CHECKSUM_FLAG) == 0 ? 0 : Integer.BYTES;
            maxBlockBytes = 1 << (8 + 2 * ((source[BLOCK_SIZE_OFFSET] >> 4) & 7));
        }

        boolean nextBlock() throws IOException {
            int word = input.getInt(skip(Integer.BYTES));
            if (word == 0) {
                return false;
            }
            stored = word < 0;
            blockLength = word & Integer.MAX_VALUE;
            blockStart = skip(blockLength);
            skip(checksumBytes);
            return true;
        }

        private int skip(int bytes) throws IOException {
            if (bytes > input.remaining()) {
                throw new IOException("the frame is cut off");
            }
            int start = input.position();
            input.position(start + bytes);
            return start;
        }
    }
}
