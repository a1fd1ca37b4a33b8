package io.penstock.internal.record;

import io.penstock.internal.subscription.Position;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive records of one partition: their bytes in one heap array, and their fields in primitive columns. All share
 * a leader epoch and a timestamp type.
 *
 * <p>The thread that fills a block owns it. Once it is safely published, any number of threads may read it until it is
 * filled again.
 */
public final class RecordBlock {

    /** Arrays up to this size are always kept for the next filling. */
    private static final int KEPT_BYTES = 256 * 1024;

    private static final int STAMPS = 2;
    private static final int SPANS = 4;
    static final int COLUMN_BYTES = STAMPS * Long.BYTES + SPANS * Integer.BYTES;
    private static final int OBJECT_BYTES = 160;
    private static final byte[] NO_BYTES = {};
    private static final long[] NO_STAMPS = {};
    private static final int[] NO_SPANS = {};
    private static final TopicPartition NO_PARTITION = new TopicPartition("", -1);
    private static final Position NO_POSITION = new Position(-1, Position.NO_EPOCH);

    private byte[] data = NO_BYTES;

    /** Per record: offset, timestamp. */
    private long[] stamps = NO_STAMPS;

    /** Per record: key start, key length, value start, value length. The headers follow the value. */
    private int[] spans = NO_SPANS;

    private int size;
    private int count;
    private TopicPartition partition = NO_PARTITION;
    private Position next = NO_POSITION;
    private TimestampType timestampType = TimestampType.CREATE_TIME;
    private int leaderEpoch = Position.NO_EPOCH;
    private Optional<Integer> boxedEpoch = Optional.empty();

    public TopicPartition partition() {
        return partition;
    }

    public int count() {
        return count;
    }

    /** How far the log has been decoded: past gaps, markers and aborted batches, so it moves even with no records. */
    public Position next() {
        return next;
    }

    /** The block's own array. It is overwritten when the block is reused, so it must never reach user code. */
    public byte[] data() {
        return data;
    }

    public long offset(int i) {
        return stamps[i * STAMPS];
    }

    public long timestamp(int i) {
        return stamps[i * STAMPS + 1];
    }

    public TimestampType timestampType() {
        return timestampType;
    }

    /** {@link Position#NO_EPOCH} where the broker keeps none. */
    public int leaderEpoch() {
        return leaderEpoch;
    }

    public int keyStart(int i) {
        return spans[i * SPANS];
    }

    /** -1 for a null key. */
    public int keyLength(int i) {
        return spans[i * SPANS + 1];
    }

    public int valueStart(int i) {
        return spans[i * SPANS + 2];
    }

    /** -1 for a null value. */
    public int valueLength(int i) {
        return spans[i * SPANS + 3];
    }

    /** A copy. */
    public byte @Nullable [] key(int i) {
        return copy(keyStart(i), keyLength(i));
    }

    /** A copy. */
    public byte @Nullable [] value(int i) {
        return copy(valueStart(i), valueLength(i));
    }

    public boolean hasHeaders(int i) {
        return data[headersStart(i)] != 0;
    }

    /** A new, modifiable copy on each call. */
    public Headers headers(int i) {
        Headers headers = new RecordHeaders();
        if (hasHeaders(i)) {
            readHeaders(i, headers);
        }
        return headers;
    }

    /** A copy of the value of the last header with this UTF-8 name; null if there is none, or its value is null. */
    public byte @Nullable [] lastHeader(int i, byte[] name) {
        FieldReader reader = new FieldReader(data, headersStart(i), size);
        int foundStart = 0;
        int foundLength = -1;
        for (int left = reader.varint(); left > 0; left--) {
            int keyLength = reader.varint();
            int keyStart = reader.skip(keyLength);
            int valueLength = reader.varint();
            int valueStart = reader.skipNullable(valueLength);
            if (Arrays.equals(data, keyStart, keyStart + keyLength, name, 0, name.length)) {
                foundStart = valueStart;
                foundLength = valueLength;
            }
        }
        return copy(foundStart, foundLength);
    }

    /** The caller passes the headers, because its deserializers have already seen them and may have changed them. */
    public <K, V> ConsumerRecord<K, V> toRecord(int i, @Nullable K key, @Nullable V value, Headers headers) {
        return new ConsumerRecord<>(
                partition.topic(),
                partition.partition(),
                offset(i),
                timestamp(i),
                timestampType,
                keyLength(i),
                valueLength(i),
                key,
                value,
                headers,
                boxedEpoch);
    }

    /** A block of this record alone, which keeps nothing else alive. Its {@link #next()} is the offset after it. */
    public RecordBlock copyOf(int i) {
        RecordBlock copy = copyAs(i, partition, offset(i), timestamp(i), timestampType);
        copy.describe(leaderEpoch, timestampType);
        copy.next = new Position(offset(i) + 1, leaderEpoch);
        return copy;
    }

    /** As {@link #copyOf}, but as if the record lay elsewhere, with no leader epoch. */
    public RecordBlock copyAs(int i, TopicPartition partition, long offset, long timestamp, TimestampType type) {
        FieldReader reader = new FieldReader(data, headersStart(i), size);
        reader.skipHeaders();
        int start = keyStart(i);
        RecordBlock copy = new RecordBlock();
        copy.data = Arrays.copyOfRange(data, start, reader.position());
        copy.size = copy.data.length;
        copy.partition = partition;
        copy.next = new Position(offset + 1, Position.NO_EPOCH);
        copy.timestampType = type;
        copy.reserveRecords(1);
        copy.add(offset, timestamp, 0, keyLength(i), valueStart(i) - start, valueLength(i));
        return copy;
    }

    /** The heap that this block keeps alive, spare capacity included. */
    public long retainedBytes() {
        return OBJECT_BYTES + (long) data.length + columnBytes();
    }

    /** Forgets the records and lets go of oversized arrays. */
    public void clear() {
        truncate(0, 0);
        shrink();
    }

    private int headersStart(int i) {
        return valueStart(i) + Math.max(valueLength(i), 0);
    }

    private void readHeaders(int i, Headers headers) {
        FieldReader reader = new FieldReader(data, headersStart(i), size);
        for (int left = reader.varint(); left > 0; left--) {
            int keyLength = reader.varint();
            String key = new String(data, reader.skip(keyLength), keyLength, StandardCharsets.UTF_8);
            int valueLength = reader.varint();
            headers.add(key, copy(reader.skipNullable(valueLength), valueLength));
        }
    }

    private byte @Nullable [] copy(int start, int length) {
        return length < 0 ? null : Arrays.copyOfRange(data, start, start + length);
    }

    private long columnBytes() {
        return (long) (stamps.length / STAMPS) * COLUMN_BYTES;
    }

    // The rest is for the decoder.

    void begin(TopicPartition partition) {
        this.partition = partition;
        truncate(0, 0);
    }

    void describe(int epoch, TimestampType type) {
        timestampType = type;
        if (epoch != leaderEpoch) {
            leaderEpoch = epoch;
            boxedEpoch = epoch < 0 ? Optional.empty() : Optional.of(epoch);
        }
    }

    void finish(Position position) {
        next = position;
    }

    /** The bytes of {@link #data()} in use. */
    int size() {
        return size;
    }

    /** Takes the next {@code length} bytes of {@link #data()} into use, keeping what they hold if they exist. */
    void extend(int length) {
        int needed = size + length;
        if (needed > data.length) {
            data = copyInto(Math.max(needed, Math.min(2 * size, KEPT_BYTES)));
        }
        size = needed;
    }

    private byte[] copyInto(int capacity) {
        byte[] grown = new byte[capacity];
        System.arraycopy(data, 0, grown, 0, size);
        return grown;
    }

    /** Lets go of arrays that are far larger than this filling needs. */
    void shrink() {
        long worthKeeping = Math.max(KEPT_BYTES, 4L * size);
        if (data.length > worthKeeping) {
            data = copyInto(size);
        }
        if (columnBytes() > Math.max(KEPT_BYTES, 4L * count * COLUMN_BYTES)) {
            resizeColumns(count);
        }
    }

    void reserveRecords(int more) {
        if ((count + more) * STAMPS > stamps.length) {
            resizeColumns(Math.max(count + more, 2 * count));
        }
    }

    private void resizeColumns(int records) {
        // Both arrays are allocated before either is replaced, so that running out of heap leaves the block consistent.
        long[] resizedStamps = Arrays.copyOf(stamps, records * STAMPS);
        spans = Arrays.copyOf(spans, records * SPANS);
        stamps = resizedStamps;
    }

    void add(long offset, long timestamp, int keyStart, int keyLength, int valueStart, int valueLength) {
        int i = count++;
        stamps[i * STAMPS] = offset;
        stamps[i * STAMPS + 1] = timestamp;
        spans[i * SPANS] = keyStart;
        spans[i * SPANS + 1] = keyLength;
        spans[i * SPANS + 2] = valueStart;
        spans[i * SPANS + 3] = valueLength;
    }

    void truncate(int records, int bytes) {
        count = records;
        size = bytes;
    }
}
