package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.Causes;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** Makes the record that is sent of one result. Any thread may call it. */
record ResultRecords(@Nullable String sendTo, Encoder keys, Encoder values) {

    /** A plain value, under the key of the record that caused it. */
    ProducerRecord<byte[], byte[]> ofValue(byte @Nullable [] key, Object value) {
        String topic = sendTo;
        if (topic == null) {
            throw new SerializationException(
                    "The listener returned a " + value.getClass().getSimpleName()
                            + ", which has no topic to go to. Give it sendTo, or return a ProducerRecord");
        }
        Headers headers = values.writesHeaders() ? new RecordHeaders() : null;
        return new ProducerRecord<>(
                topic, null, null, key, encode(RecordPart.VALUE, values, topic, headers, value), headers);
    }

    /** A copy, because the listener may reuse its record's headers, and a producer may have made them read-only. */
    ProducerRecord<byte[], byte[]> ofRecord(ProducerRecord<?, ?> record) {
        String topic = record.topic();
        Headers headers = new RecordHeaders();
        for (Header header : record.headers()) {
            byte[] value = header.value();
            headers.add(header.key(), value == null ? null : value.clone());
        }
        return new ProducerRecord<>(
                topic,
                record.partition(),
                record.timestamp(),
                encode(RecordPart.KEY, keys, topic, headers, withoutOptional(record.key())),
                encode(RecordPart.VALUE, values, topic, headers, withoutOptional(record.value())),
                headers);
    }

    static @Nullable Object withoutOptional(@Nullable Object value) {
        return value instanceof Optional<?> optional ? optional.orElse(null) : value;
    }

    private static byte @Nullable [] encode(
            RecordPart part, Encoder encoder, String topic, @Nullable Headers headers, @Nullable Object content) {
        if (content == null) {
            return null;
        }
        try {
            return encoder.encode(topic, headers, content);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(part, content, e);
        } catch (Exception | StackOverflowError e) {
            throw failure(part, content, e);
        }
    }

    /** Serializers quote what they refuse, so their messages are withheld. An outage must stay recognisable as one. */
    private static SerializationException failure(RecordPart part, Object content, Throwable error) {
        String subject =
                "The " + part.name() + " of a result, a " + content.getClass().getName() + ", cannot be serialized: ";
        if (error instanceof ListenerConfigurationException) {
            return new SerializationException(subject + error.getMessage());
        }
        List<Throwable> chain = Causes.chain(error);
        return new SerializationException(
                subject + chain.get(chain.size() - 1).getClass().getSimpleName() + DecodingFaults.placeInJson(error),
                DecodingFaults.isOutage(error) ? error : Causes.withoutMessages(error));
    }
}
