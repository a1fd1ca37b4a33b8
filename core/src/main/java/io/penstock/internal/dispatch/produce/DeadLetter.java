package io.penstock.internal.dispatch.produce;

import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A dead letter that travels among results, in a transaction. */
public final class DeadLetter extends ProducerRecord<byte[], byte[]> {

    public DeadLetter(
            String topic,
            @Nullable Integer partition,
            byte @Nullable [] key,
            byte @Nullable [] value,
            Headers headers) {
        super(topic, partition, null, key, value, headers);
    }
}
