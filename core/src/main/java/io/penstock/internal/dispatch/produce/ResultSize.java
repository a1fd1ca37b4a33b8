package io.penstock.internal.dispatch.produce;

import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** How large a result is, on the wire and in memory. */
public final class ResultSize {

    /** The header of a batch and of one record in it, with every length at its longest. */
    private static final int WIRE_OVERHEAD = 61 + 21 + 15;

    private static final int WIRE_OVERHEAD_OF_A_HEADER = 10;

    /** The record, its list of headers, the headers of two arrays, and its place in a list. */
    private static final int HEAP_OVERHEAD = 128;

    private static final int HEAP_OVERHEAD_OF_A_HEADER = 96;

    private ResultSize() {}

    /** A batch with only this result takes more than this, unless it is compressed. */
    static long atLeast(ProducerRecord<byte[], byte[]> result) {
        return size(result, 0, 0, 1);
    }

    /** A batch with only this result takes no more than this. A character of a header's name may take three bytes. */
    static long atMost(ProducerRecord<byte[], byte[]> result) {
        return size(result, WIRE_OVERHEAD, WIRE_OVERHEAD_OF_A_HEADER, 3);
    }

    public static long onHeap(ProducerRecord<byte[], byte[]> result) {
        return size(result, HEAP_OVERHEAD, HEAP_OVERHEAD_OF_A_HEADER, 1);
    }

    private static long size(ProducerRecord<byte[], byte[]> result, int overhead, int perHeader, int perCharacter) {
        long size = overhead + length(result.key()) + length(result.value());
        for (Header header : result.headers().toArray()) {
            size += perHeader + (long) perCharacter * header.key().length() + length(header.value());
        }
        return size;
    }

    private static long length(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }
}
