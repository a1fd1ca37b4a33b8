package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.Causes;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** Checks one client key's value against Kafka's definition of that key. */
final class ClientValue {
    private ClientValue() {}

    /** Refuses a value that Kafka would refuse, and names the place where it is written. */
    static void check(ConfigDef.ConfigKey key, Object value, String place) {
        try {
            Object parsed = ConfigDef.parseType(key.name, value, key.type);
            if (key.validator != null) {
                key.validator.ensureValid(key.name, parsed);
            }
        } catch (ConfigException e) {
            throw new ListenerConfigurationException(
                    ClientSecrets.removeFrom(Causes.message(e), Map.of(key.name, value)) + ".",
                    "Correct " + place + ".");
        }
    }
}
