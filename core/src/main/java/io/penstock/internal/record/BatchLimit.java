package io.penstock.internal.record;

import io.penstock.internal.support.JvmMemory;
import org.apache.kafka.common.errors.CorruptRecordException;

/** The most heap that one decoded batch may take: what the JVM allows, or less where a decoder is meant for small ones. */
record BatchLimit(int bytes, JvmMemory memory) {

    BatchLimit {
        bytes = Math.min(bytes, memory.largestBatch());
    }

    /** A batch that only the heap keeps out is measured to its end, so that the error can say what it needs. */
    int worthMeasuring() {
        return followsTheHeap() ? JvmMemory.MAX_BATCH_BYTES : bytes;
    }

    void check(long size) {
        if (size > bytes) {
            throw new CorruptRecordException("decoded, it "
                    + (followsTheHeap()
                            ? memory.explainTooLarge(size)
                            : "takes more than the limit of " + (bytes >> 20) + " MiB"));
        }
    }

    private boolean followsTheHeap() {
        return bytes == memory.largestBatch();
    }
}
