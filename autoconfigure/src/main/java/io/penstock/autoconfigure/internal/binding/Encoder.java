package io.penstock.autoconfigure.internal.binding;

import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Makes the bytes of a result's key or value. They never share memory with the object, which its owner may change. */
@FunctionalInterface
interface Encoder {

    /**
     * Gives null where a serializer does.
     *
     * @param headers the result's own, to which a serializer may add; may be null unless {@link #writesHeaders}
     */
    byte @Nullable [] encode(String topic, @Nullable Headers headers, Object content) throws InterruptedException;

    default boolean writesHeaders() {
        return false;
    }

    /** Runs a Kafka serializer. */
    record Serializing(SerdeInstances<Serializer<Object>> serializers) implements Encoder {
        @Override
        public byte @Nullable [] encode(String topic, @Nullable Headers headers, Object content)
                throws InterruptedException {
            Serializer<Object> serializer = serializers.take();
            try {
                byte[] bytes = serializer.serialize(topic, headers, content);
                // Kafka's producer copies at once, so a serializer may return the object's array or a buffer of its
                // own.
                return bytes == null ? null : bytes.clone();
            } finally {
                serializers.giveBack(serializer);
            }
        }

        @Override
        public boolean writesHeaders() {
            return true;
        }
    }
}
