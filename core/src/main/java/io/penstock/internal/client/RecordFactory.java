package io.penstock.internal.client;

import io.penstock.internal.record.RecordBlock;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.RecordDeserializationException.DeserializationExceptionOrigin;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/** Runs the deserializers over a block's records. Owned by the caller's thread. */
final class RecordFactory<K, V> {

    /** The form in which a deserializer gets its bytes. The block is reused, so what may be kept must be a copy. */
    private enum Input {
        /**
         * The deserializer gets a view of the bytes, which is safe because Kafka's own deserializer for text keeps no
         * reference to it.
         */
        VIEW,
        /** The inherited method for buffers would only copy the bytes once more. */
        ARRAY,
        BUFFER;

        static Input of(Deserializer<?> deserializer) {
            if (deserializer.getClass() == StringDeserializer.class) {
                return VIEW;
            }
            try {
                Class<?> declaring = deserializer
                        .getClass()
                        .getMethod("deserialize", String.class, Headers.class, ByteBuffer.class)
                        .getDeclaringClass();
                return declaring == Deserializer.class ? ARRAY : BUFFER;
            } catch (NoSuchMethodException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private final Deserializer<K> keys;
    private final Deserializer<V> values;
    private final Input keyInput;
    private final Input valueInput;

    RecordFactory(Deserializer<K> keys, Deserializer<V> values) {
        this.keys = keys;
        this.values = values;
        this.keyInput = Input.of(keys);
        this.valueInput = Input.of(values);
    }

    ConsumerRecord<K, V> create(RecordBlock block, int i) {
        Headers headers = block.headers(i);
        DeserializationExceptionOrigin origin = DeserializationExceptionOrigin.KEY;
        try {
            K key = read(keys, keyInput, block, headers, block.keyStart(i), block.keyLength(i));
            origin = DeserializationExceptionOrigin.VALUE;
            V value = read(values, valueInput, block, headers, block.valueStart(i), block.valueLength(i));
            return block.toRecord(i, key, value, headers);
        } catch (RuntimeException e) {
            throw failure(origin, block, i, headers, e);
        }
    }

    private static <T> @Nullable T read(
            Deserializer<T> deserializer, Input input, RecordBlock block, Headers headers, int start, int length) {
        if (length < 0) {
            return null;
        }
        String topic = block.partition().topic();
        if (input == Input.VIEW) {
            return deserializer.deserialize(topic, headers, ByteBuffer.wrap(block.data(), start, length));
        }
        byte[] copy = Arrays.copyOfRange(block.data(), start, start + length);
        return input == Input.ARRAY
                ? deserializer.deserialize(topic, headers, copy)
                : deserializer.deserialize(topic, headers, ByteBuffer.wrap(copy));
    }

    private static RecordDeserializationException failure(
            DeserializationExceptionOrigin origin, RecordBlock block, int i, Headers headers, RuntimeException cause) {
        String message = "Cannot deserialize the " + origin.name().toLowerCase(Locale.ROOT) + " of " + block.partition()
                + " at offset " + block.offset(i) + ". To go on without this record, seek past it.";
        return new RecordDeserializationException(
                origin,
                block.partition(),
                block.offset(i),
                block.timestamp(i),
                block.timestampType(),
                wrap(block.key(i)),
                wrap(block.value(i)),
                headers,
                message,
                cause);
    }

    private static @Nullable ByteBuffer wrap(byte @Nullable [] bytes) {
        return bytes == null ? null : ByteBuffer.wrap(bytes);
    }
}
