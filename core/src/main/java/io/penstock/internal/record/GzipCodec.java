package io.penstock.internal.record;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;

/** A plain gzip stream. */
final class GzipCodec implements Codec {

    private static final int MAX_READ_BYTES = 16 * 1024;

    @Override
    public int inflate(byte[] source, int length, byte[] target, int start) throws IOException {
        try (InputStream stream = open(source, length)) {
            int size = stream.readNBytes(target, start, target.length - start);
            return stream.read() < 0 ? size : FAILED;
        }
    }

    @Override
    public long measure(byte[] source, int length, int limit) throws IOException {
        return Codec.drain(open(source, length), limit);
    }

    private static InputStream open(byte[] source, int length) throws IOException {
        return new GZIPInputStream(new ByteArrayInputStream(source, 0, length), Math.min(length, MAX_READ_BYTES));
    }
}
