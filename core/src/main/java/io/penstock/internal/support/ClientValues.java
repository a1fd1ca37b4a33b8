package io.penstock.internal.support;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;

/** Reads the value of a Kafka client's key as that client would. */
public final class ClientValues {

    private ClientValues() {}

    /** The key must be one of the definition's, and have a default. */
    public static Object parsed(ConfigDef definition, Map<String, Object> properties, String name) {
        ConfigDef.ConfigKey key = requireNonNull(definition.configKeys().get(name));
        Object value = properties.get(name);
        return value == null ? key.defaultValue : ConfigDef.parseType(name, value, key.type);
    }
}
