package io.penstock.autoconfigure.internal.settings;

import io.penstock.autoconfigure.ListenerProperties;
import io.penstock.container.ListenerConfigurationException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.core.env.Environment;

/** What is set directly under {@code penstock}, or for one listener. A setting left blank counts as not set. */
final class Scope {

    private final String prefix;
    private final Environment environment;
    private final Map<String, Written> settings = new LinkedHashMap<>();
    private final Map<String, Written> kafkaKeys = new LinkedHashMap<>();

    /** @param keys those that win first */
    Scope(String prefix, List<Written> keys, Environment environment) {
        this.prefix = prefix;
        this.environment = environment;
        for (Written key : keys) {
            key.setting().ifPresent(setting -> settings.putIfAbsent(setting.name(), key));
            key.kafkaKey().ifPresent(name -> kafkaKeys.putIfAbsent(name, key));
        }
    }

    String prefix() {
        return prefix;
    }

    Optional<String> text(String setting) {
        return Optional.ofNullable(settings.get(setting))
                .map(written -> resolve(setting, written))
                .filter(text -> !text.isEmpty());
    }

    void applyTo(ListenerProperties properties) {
        for (Setting setting : Setting.ALL) {
            Written written = settings.get(setting.name());
            if (written != null) {
                text(setting.name()).ifPresent(text -> setting.write(properties, text, written.key()));
            }
        }
    }

    /** Kafka's keys, with the settings that stand for one of them. */
    ClientLayer clientLayer() {
        Map<String, Object> keys = new LinkedHashMap<>();
        // Lenient, because a password may well hold "${".
        kafkaKeys.forEach((name, written) -> keys.put(name, environment.resolvePlaceholders(written.text())));
        List<String> twice = new ArrayList<>();
        for (String setting :
                List.of("bootstrap-servers", "group-id", "key-deserializer", "value-deserializer", "ssl.bundle")) {
            text(setting).ifPresent(text -> {
                Object other = keys.put(setting.replace('-', '.'), text);
                if (other != null && !other.equals(text)) {
                    twice.add(setting);
                }
            });
        }
        if (!twice.isEmpty()) {
            String setting = twice.get(0);
            throw new ListenerConfigurationException(
                    "%s.%s and %s.properties.%s disagree."
                            .formatted(prefix, setting, prefix, setting.replace('-', '.')),
                    "Remove one of them.");
        }
        return new ClientLayer(prefix, keys, true);
    }

    private String resolve(String setting, Written written) {
        if (setting.equals("bootstrap-servers")) {
            // A test's broker may take their place. Otherwise what is left of a placeholder is refused as an address.
            return environment.resolvePlaceholders(written.text()).strip();
        }
        try {
            return environment.resolveRequiredPlaceholders(written.text()).strip();
        } catch (IllegalArgumentException e) {
            throw new ListenerConfigurationException(
                    written.key() + ": " + e.getMessage() + ".", "Define the placeholder, or give it a default.", e);
        }
    }
}
