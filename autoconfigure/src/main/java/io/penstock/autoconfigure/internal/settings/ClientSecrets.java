package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.support.OneLine;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/** Tells which of Kafka's client keys concern a login, and keeps secrets out of what is shown of them. */
final class ClientSecrets {

    private static final String MASK = "******";

    /** Kafka's security keys, and those that plug-ins such as a schema registry's client log in with. */
    private static final Pattern CREDENTIAL = Pattern.compile(
            "(?i)(^|[._-])(ssl|sasl|security|auth|password|secret|token|credentials?|user(name)?|api.?key)([._-]|$)");

    private static final ConfigDef CONSUMER = ConsumerConfig.configDef();
    private static final ConfigDef PRODUCER = ProducerConfig.configDef();

    private ClientSecrets() {}

    static boolean isCredential(String key) {
        return CREDENTIAL.matcher(key).find();
    }

    /** Shows a value only where Kafka itself says that it is no secret. */
    static String masked(String key, Object value) {
        ConfigDef.ConfigKey known =
                CONSUMER.configKeys().getOrDefault(key, PRODUCER.configKeys().get(key));
        if (!key.equals(BundleSslEngineFactory.BUNDLE) && (known == null || known.type == ConfigDef.Type.PASSWORD)) {
            return MASK;
        }
        return withoutLogin(value instanceof Class<?> type ? type.getName() : Objects.toString(value));
    }

    /** One of Kafka's messages, with these keys' values masked. */
    static String removeFrom(String message, Map<String, Object> values) {
        String text = OneLine.of(message);
        for (Map.Entry<String, Object> key : values.entrySet()) {
            String value = OneLine.of(key.getValue()).strip();
            String masked = masked(key.getKey(), key.getValue()).strip();
            // Masking a value such as "1" or "true" would only garble the message.
            if (value.length() > "false".length() && key.getValue() instanceof String) {
                text = text.replace(value, OneLine.of(masked));
            }
        }
        return text;
    }

    /** A password may hold any character, so all before the last {@code @} goes, but for the scheme. */
    static String withoutLogin(String address) {
        // There is no telling a password with a question mark from a query with an at sign. A JAAS string or a
        // connection string under the wrong key has its secret behind an equals sign.
        if (address.matches("(?s).*\\?.*@.*|[^?]*=.*")) {
            return MASK;
        }
        return address.replaceFirst("(?s)^(\\w+://)?.*@", "$1" + MASK + "@").replaceAll("\\?.*", "?" + MASK);
    }
}
