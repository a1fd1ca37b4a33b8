package io.penstock.internal.record;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;

/** A batch that cannot be decoded. Nothing of it has been handed out, and reading stays in front of it. */
public final class BadBatchException extends KafkaException {

    private static final long serialVersionUID = 1L;

    private final TopicPartition partition;
    private final long offset;

    BadBatchException(TopicPartition partition, long offset, CorruptRecordException cause) {
        super(
                "Cannot read the record batch of " + partition + " at offset " + offset + ": " + cause.getMessage(),
                cause);
        this.partition = partition;
        this.offset = offset;
    }

    public TopicPartition partition() {
        return partition;
    }

    /** The first offset that could not be read. */
    public long offset() {
        return offset;
    }
}
