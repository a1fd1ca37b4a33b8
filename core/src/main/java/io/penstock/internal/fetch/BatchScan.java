package io.penstock.internal.fetch;

import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.Position;
import java.nio.ByteBuffer;

/**
 * What the batch headers in a partition's bytes say, read without decoding so that the next fetch can go out at once.
 *
 * @param wholeBytes how many bytes belong to whole batches; the rest was cut off by the fetch size
 * @param end the position after them
 * @param unreadable whether a header makes no sense. All bytes are kept then, for the decoder to report
 */
record BatchScan(int wholeBytes, Position end, boolean unreadable, int largestBatch) {

    static BatchScan of(ByteBuffer bytes, Position from) {
        long next = from.offset();
        int epoch = from.epoch();
        int at = bytes.position();
        int largest = 0;
        while (bytes.limit() - at > BatchLayout.MAGIC_OFFSET) {
            int length = bytes.getInt(at + BatchLayout.LENGTH_OFFSET);
            if (bytes.get(at + BatchLayout.MAGIC_OFFSET) != 2
                    || length < BatchLayout.HEADER_SIZE - BatchLayout.LOG_OVERHEAD) {
                return new BatchScan(bytes.remaining(), new Position(next, epoch), true, largest);
            }
            if (length > bytes.limit() - at - BatchLayout.LOG_OVERHEAD) {
                break;
            }
            long after = bytes.getLong(at + BatchLayout.BASE_OFFSET_OFFSET)
                    + bytes.getInt(at + BatchLayout.LAST_OFFSET_DELTA_OFFSET)
                    + 1;
            if (after > next) {
                next = after;
                epoch = bytes.getInt(at + BatchLayout.EPOCH_OFFSET);
            }
            largest = Math.max(largest, BatchLayout.LOG_OVERHEAD + length);
            at += BatchLayout.LOG_OVERHEAD + length;
        }
        return new BatchScan(at - bytes.position(), new Position(next, epoch), false, largest);
    }
}
