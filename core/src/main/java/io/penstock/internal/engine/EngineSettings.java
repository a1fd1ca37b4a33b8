package io.penstock.internal.engine;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Kafka's own parsing and checking of the consumer keys, without its logging of them or its need for deserializers. */
final class EngineSettings extends ConsumerConfig {

    EngineSettings(Map<String, Object> properties) {
        super(withoutDeserializers(properties), false);
        String groupId = getString(GROUP_ID_CONFIG);
        if (groupId != null && groupId.isEmpty()) {
            throw new InvalidGroupIdException("The configured group.id should not be an empty string or whitespace.");
        }
    }

    private static Map<String, Object> withoutDeserializers(Map<String, Object> properties) {
        Map<String, Object> copy = new HashMap<>(properties);
        copy.put(KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
        copy.put(VALUE_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
        return copy;
    }
}
