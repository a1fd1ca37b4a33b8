package io.penstock.internal.record;

import static io.penstock.internal.subscription.BatchLayout.ATTRIBUTES_OFFSET;
import static io.penstock.internal.subscription.BatchLayout.HEADER_SIZE;
import static io.penstock.internal.subscription.BatchLayout.LOG_OVERHEAD;
import static io.penstock.internal.subscription.BatchLayout.MAGIC;
import static io.penstock.internal.subscription.BatchLayout.MAGIC_OFFSET;

import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.Position;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.TimestampType;

/** The header of the batch being decoded, reused from one to the next. Owned by its decoder's thread. */
final class BatchHeader {

    private final CRC32C crc = new CRC32C();

    /** The size in bytes of the whole batch, as it was fetched. */
    int size;

    long baseOffset;
    int lastOffsetDelta;
    int epoch;
    long baseTimestamp;
    long maxTimestamp;
    long producerId;
    int recordCount;
    private int attributes;

    /** Reads the batch at the buffer's position, which stays where it is. */
    void read(ByteBuffer bytes) {
        int start = bytes.position();
        if (bytes.remaining() > MAGIC_OFFSET) {
            requireCurrentFormat(bytes.get(start + MAGIC_OFFSET));
        }
        if (bytes.remaining() < HEADER_SIZE) {
            throw new CorruptRecordException("it ends after " + bytes.remaining() + " bytes, inside its header");
        }
        int length = bytes.getInt(start + BatchLayout.LENGTH_OFFSET);
        if (length < HEADER_SIZE - LOG_OVERHEAD || length > bytes.remaining() - LOG_OVERHEAD) {
            throw new CorruptRecordException("its length of " + length + " bytes is impossible");
        }
        size = LOG_OVERHEAD + length;
        baseOffset = bytes.getLong(start + BatchLayout.BASE_OFFSET_OFFSET);
        epoch = Math.max(bytes.getInt(start + BatchLayout.EPOCH_OFFSET), Position.NO_EPOCH);
        attributes = bytes.getShort(start + ATTRIBUTES_OFFSET);
        lastOffsetDelta = bytes.getInt(start + BatchLayout.LAST_OFFSET_DELTA_OFFSET);
        baseTimestamp = bytes.getLong(start + BatchLayout.BASE_TIMESTAMP_OFFSET);
        maxTimestamp = bytes.getLong(start + BatchLayout.MAX_TIMESTAMP_OFFSET);
        producerId = bytes.getLong(start + BatchLayout.PRODUCER_ID_OFFSET);
        recordCount = bytes.getInt(start + BatchLayout.RECORD_COUNT_OFFSET);
    }

    void verifyChecksum(ByteBuffer bytes) {
        int start = bytes.position();
        int limit = bytes.limit();
        crc.reset();
        crc.update(bytes.limit(start + size).position(start + ATTRIBUTES_OFFSET));
        bytes.limit(limit).position(start);
        int stored = bytes.getInt(start + BatchLayout.CRC_OFFSET);
        if (stored != (int) crc.getValue()) {
            throw new CorruptRecordException(
                    String.format("it is corrupt (stored CRC checksum %08x, computed %08x)", stored, crc.getValue()));
        }
    }

    /** The checksum leaves out the base offset, and a wrong one would skip records. Only the next batch can tell. */
    void verifyOffsets(ByteBuffer bytes) {
        if (baseOffset < 0 || lastOffsetDelta < 0 || nextOffset() < 0) {
            throw new CorruptRecordException(
                    "its offsets, " + baseOffset + " plus " + lastOffsetDelta + ", are impossible");
        }
        int following = bytes.position() + size;
        if (bytes.limit() - following >= HEADER_SIZE && bytes.get(following + MAGIC_OFFSET) == MAGIC) {
            long followingBase = bytes.getLong(following);
            if (followingBase < nextOffset()) {
                throw new CorruptRecordException("it ends at offset " + (nextOffset() - 1)
                        + ", but the batch after it starts at " + followingBase);
            }
        }
    }

    /** Compaction keeps the last offset delta, so this holds even when the last records are gone. */
    long nextOffset() {
        return baseOffset + lastOffsetDelta + 1;
    }

    int codec() {
        return attributes & BatchLayout.CODEC_MASK;
    }

    TimestampType timestampType() {
        return (attributes & BatchLayout.LOG_APPEND_TIME_FLAG) == 0
                ? TimestampType.CREATE_TIME
                : TimestampType.LOG_APPEND_TIME;
    }

    boolean isTransactional() {
        return (attributes & BatchLayout.TRANSACTIONAL_FLAG) != 0;
    }

    boolean isControl() {
        return (attributes & BatchLayout.CONTROL_FLAG) != 0;
    }

    private static void requireCurrentFormat(byte magic) {
        if (magic == 0 || magic == 1) {
            throw new CorruptRecordException(
                    "it has message format " + magic + ", from before Kafka 0.11, and Penstock reads only format 2");
        }
        if (magic != MAGIC) {
            throw new CorruptRecordException("it has the unknown message format " + magic);
        }
    }
}
