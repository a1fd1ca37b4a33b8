package io.penstock.internal.dispatch;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import org.apache.kafka.common.TopicPartition;

/**
 * The records of one listener call: exactly one, unless the handler takes batches. Records of one partition are in
 * offset order. This object and its blocks are reused, so nothing may refer to them once the handler has returned.
 */
public interface Call {

    int size();

    /** The block that holds the call's record number {@code i}. */
    RecordBlock block(int i);

    /** Where in {@link #block} that record is. */
    int index(int i);

    TopicPartition partition(int i);

    RecordInfo info(int i);

    /** For a handler that {@linkplain RecordHandler#acknowledges acknowledges}. It may be kept. */
    Acknowledgment acknowledgment();

    /** Notes that a filter kept this record from the listener. If all are filtered, no acknowledgment is awaited. */
    void filtered(int i);

    /**
     * Notes that the exception about to be thrown concerns this record alone, and that the listener has not been called,
     * which saves searching a batch for it.
     */
    void blame(int i);
}
