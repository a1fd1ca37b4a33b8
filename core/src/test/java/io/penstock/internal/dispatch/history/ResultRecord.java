package io.penstock.internal.dispatch.history;

import java.nio.ByteBuffer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * One result of a call, which names the record that caused it and the attempt that made it.
 *
 * @param callStart tells the attempts of one member apart
 * @param index its place among the record's results
 */
record ResultRecord(int partition, int offset, int member, long callStart, int index) {

    /** No record has more results. */
    static final int MOST = 3;

    private static final int BYTES = 4 * Integer.BYTES + Long.BYTES;

    /** How many results a record with this key has: mostly one, sometimes none or three. */
    static int countFor(int key) {
        return switch (key % 10) {
            case 3, 7 -> 0;
            case 5 -> MOST;
            default -> 1;
        };
    }

    static ResultRecord decode(byte[] value) {
        ByteBuffer bytes = ByteBuffer.wrap(value);
        return new ResultRecord(bytes.getInt(), bytes.getInt(), bytes.getInt(), bytes.getLong(), bytes.getInt());
    }

    /** The key alone chooses the partition, as it does for a value that a listener returns. */
    ProducerRecord<byte[], byte[]> encode(String topic, int key) {
        ByteBuffer value = ByteBuffer.allocate(BYTES)
                .putInt(partition)
                .putInt(offset)
                .putInt(member)
                .putLong(callStart)
                .putInt(index);
        return new ProducerRecord<>(topic, PartitionHistory.keyBytes(key), value.array());
    }

    boolean isFrom(Attempt attempt) {
        return attempt.offset() == offset && attempt.member() == member && attempt.start() == callStart;
    }
}
