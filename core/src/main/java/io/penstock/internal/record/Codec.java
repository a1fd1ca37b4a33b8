package io.penstock.internal.record;

import java.io.IOException;
import java.io.InputStream;

/** One compression format. The input is {@code source[0, length)}. Owned by its decompressor. */
interface Codec {

    int FAILED = -1;

    /**
     * Inflates into {@code target}, from {@code start} up to its end.
     *
     * @return the bytes written, or {@link #FAILED} if they do not fit. Some libraries cannot tell that from damage
     */
    int inflate(byte[] source, int length, byte[] target, int start) throws IOException;

    /** The inflated size, found without keeping the output. It may stop early with any number above the limit. */
    long measure(byte[] source, int length, int limit) throws IOException;

    default void close() {}

    static long drain(InputStream stream, int limit) throws IOException {
        try (stream) {
            byte[] discarded = new byte[64 * 1024];
            long total = 0;
            for (int read = 0; read >= 0 && total <= limit; read = stream.read(discarded)) {
                total += read;
            }
            return total;
        }
    }
}
