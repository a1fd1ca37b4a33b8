package io.penstock.internal.record;

import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.support.Causes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.jspecify.annotations.Nullable;

/**
 * Inflates batches whose size is not known beforehand. The usual batch fits a reused buffer; a larger one is measured
 * first, so that it costs one array of the right size and a refused one costs none. Owned by the thread that has borrowed it.
 */
final class Decompressor {

    private static final int MIN_BUFFER_BYTES = 64 * 1024;
    private static final int MAX_BUFFER_BYTES = 2 * 1024 * 1024;
    private static final List<String> NAMES = List.of("none", "gzip", "snappy", "lz4", "zstd");

    /** Created when first needed, since three of them load a native library. */
    private final @Nullable Codec[] codecs = new Codec[BatchLayout.CODEC_MASK + 1];

    private byte[] input = {};
    private byte[] output = {};

    /** Appends the inflated form of {@code bytes[start, start + length)} to the block's data. */
    void inflate(int codecId, ByteBuffer bytes, int start, int length, RecordBlock block, BatchLimit limit) {
        Codec codec = codec(codecId);
        input = grown(input, length);
        byte[] source = length <= input.length ? input : new byte[length];
        bytes.get(start, source, 0, length);
        try {
            output = grown(output, length);
            if (!inflateIfRoom(codec, source, length, block)) {
                inflateMeasured(codec, source, length, block, limit);
            }
        } catch (IOException e) {
            throw new CorruptRecordException("its " + NAMES.get(codecId) + " data is damaged (" + e + ")", e);
        }
    }

    private boolean inflateIfRoom(Codec codec, byte[] source, int length, RecordBlock block) throws IOException {
        int start = block.size();
        boolean inPlace = block.data().length - start >= output.length;
        int size =
                inPlace ? codec.inflate(source, length, block.data(), start) : codec.inflate(source, length, output, 0);
        if (size == Codec.FAILED) {
            return false;
        }
        block.extend(size);
        if (!inPlace) {
            System.arraycopy(output, 0, block.data(), start, size);
        }
        return true;
    }

    private void inflateMeasured(Codec codec, byte[] source, int length, RecordBlock block, BatchLimit limit)
            throws IOException {
        long size = codec.measure(source, length, limit.worthMeasuring());
        limit.check(size);
        int start = block.size();
        block.extend((int) size);
        if (codec.inflate(source, length, block.data(), start) != size) {
            throw new IOException("it does not inflate to the size it announces");
        }
        output = grown(output, (int) size);
    }

    private static byte[] grown(byte[] buffer, int wanted) {
        if (buffer.length >= Math.min(wanted, MAX_BUFFER_BYTES)) {
            return buffer;
        }
        return new byte[(int) Math.max(MIN_BUFFER_BYTES, Math.min(2L * wanted, MAX_BUFFER_BYTES))];
    }

    private Codec codec(int id) {
        Codec codec = codecs[id];
        if (codec == null) {
            codec = load(id);
            codecs[id] = codec;
        }
        return codec;
    }

    private static Codec load(int id) {
        try {
            return switch (id) {
                case 1 -> new GzipCodec();
                case 2 -> new SnappyCodec();
                case 3 -> new Lz4Codec();
                case 4 -> new ZstdCodec();
                default -> throw new CorruptRecordException("it uses the unknown compression codec " + id);
            };
        } catch (VirtualMachineError e) {
            throw e;
        } catch (Error e) {
            // Snappy has an Error class of its own for this. Only the partition that needs the codec is held.
            throw new CorruptRecordException(
                    "the " + NAMES.get(id)
                            + " library cannot be loaded. It unpacks native code into the temp folder, so"
                            + " restart with -Djava.io.tmpdir set to a folder that allows writing and executing ("
                            + Causes.describe(e) + ")",
                    e);
        }
    }

    void close() {
        for (Codec codec : codecs) {
            if (codec != null) {
                codec.close();
            }
        }
        Arrays.fill(codecs, null);
    }
}
