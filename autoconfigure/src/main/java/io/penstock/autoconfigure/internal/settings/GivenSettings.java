package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.Environment;

/**
 * What is set directly under {@code penstock}, or for one listener: for each name, the key that wins, with its
 * placeholders resolved. A setting left blank counts as not set.
 *
 * @param settings by their names in {@link SettingDescription}
 * @param kafkaKeys those under {@code properties}, by Kafka's names
 * @param producerKeys those under {@code producer}, by Kafka's names
 */
record GivenSettings(
        String prefix,
        Map<String, SettingKey> settings,
        Map<String, SettingKey> kafkaKeys,
        Map<String, SettingKey> producerKeys) {

    /** @param keys those that win first */
    static GivenSettings of(String prefix, List<SettingKey> keys, Environment environment) {
        Map<String, SettingKey> settings = new LinkedHashMap<>();
        Map<String, SettingKey> kafkaKeys = new LinkedHashMap<>();
        Map<String, SettingKey> producerKeys = new LinkedHashMap<>();
        for (SettingKey key : keys) {
            key.setting().ifPresent(setting -> settings.merge(setting.name(), key, GivenSettings::combine));
            key.kafkaKey().ifPresent(name -> kafkaKeys.merge(name, key, GivenSettings::combine));
            key.producerKey().ifPresent(name -> producerKeys.merge(name, key, GivenSettings::combine));
        }
        settings.replaceAll(
                (name, key) -> key.withText(resolve(key, environment).strip()));
        settings.values().removeIf(key -> key.text().isEmpty());
        // Unresolved placeholders are left as they are, because a password may well hold "${".
        for (Map<String, SettingKey> ofAClient : List.of(kafkaKeys, producerKeys)) {
            ofAClient.replaceAll((name, key) -> key.withText(environment.resolvePlaceholders(key.text())));
        }
        SettingDescription.OF_A_LISTENER.forEach(setting -> {
            SettingKey key = producerKeys.remove(setting.rules().producerKey());
            if (key != null && !key.text().isBlank()) {
                SettingKey named = new SettingKey(
                        key.place(), List.of(setting.name()), key.text().strip(), false, key.source());
                settings.merge(setting.name(), named, GivenSettings::combine);
            }
        });
        return new GivenSettings(prefix, settings, kafkaKeys, producerKeys);
    }

    private static SettingKey combine(SettingKey first, SettingKey next) {
        if (!first.source().equals(next.source())) {
            return first;
        }
        if (first.listItem() && next.listItem() && first.elements().equals(next.elements())) {
            return first.withText(first.text() + "," + next.text());
        }
        if (!first.text().equals(next.text())) {
            throw disagreement(first.place(), next.place());
        }
        return first;
    }

    private static String resolve(SettingKey key, Environment environment) {
        SettingDescription setting = key.setting().orElseThrow();
        if (key.listItem() && !setting.takesList()) {
            throw new ListenerConfigurationException(key + " cannot be a list.", "Give " + setting.expected() + ".");
        }
        if (setting.rules().kafkaKey().equals(ClientKeys.SERVERS)) {
            // A test's broker may take their place. Otherwise what is left of a placeholder is refused as an address.
            return environment.resolvePlaceholders(key.text());
        }
        try {
            return environment.resolveRequiredPlaceholders(key.text());
        } catch (IllegalArgumentException e) {
            throw new ListenerConfigurationException(
                    key + ": " + e.getMessage() + ".", "Define the placeholder, or give it a default.", e);
        }
    }

    private static ListenerConfigurationException disagreement(String one, String other) {
        return new ListenerConfigurationException(one + " and " + other + " disagree.", "Remove one of them.");
    }

    /** These settings, and the shared ones wherever these are silent. */
    GivenSettings over(GivenSettings shared) {
        Map<String, SettingKey> both = new LinkedHashMap<>(shared.settings);
        both.putAll(settings);
        return new GivenSettings(prefix, both, kafkaKeys, producerKeys);
    }

    /** The key that gives this setting a value, and not just the word for its default. */
    Optional<SettingKey> key(String name) {
        return Optional.ofNullable(settings.get(name)).filter(key -> !saysDefault(key));
    }

    /** YAML turns "off" and "no" into "false", which can only mean "none" where that is the default. */
    private static boolean saysDefault(SettingKey key) {
        String word = key.setting().orElseThrow().rules().defaultWord();
        return key.text().equalsIgnoreCase(word)
                || (word.equals(SettingRules.NONE) && key.text().matches("(?i)false|off"));
    }

    /** The settings that have a {@link #key}. */
    Set<String> names() {
        return settings.keySet().stream().filter(name -> key(name).isPresent()).collect(Collectors.toUnmodifiableSet());
    }

    <T extends ListenerProperties> T bindTo(T properties) {
        MapConfigurationPropertySource values = new MapConfigurationPropertySource();
        for (String name : names()) {
            SettingKey key = key(name).orElseThrow();
            if (key.setting().orElseThrow().wouldDropUnitOf(key.text())) {
                throw new ListenerConfigurationException(cannotBe(key), advice(key));
            }
            values.put(name, key.setting().orElseThrow().forBinder(key.text()));
        }
        try {
            new Binder(values).bind("", Bindable.ofInstance(properties));
            return properties;
        } catch (BindException e) {
            SettingKey key = key(e.getName().toString()).orElseThrow(() -> e);
            throw new ListenerConfigurationException(cannotBe(key), advice(key), e);
        }
    }

    private static String cannotBe(SettingKey key) {
        return key + " cannot be '" + OneLine.of(key.text()) + "'.";
    }

    private static String advice(SettingKey key) {
        boolean asksForDatabase = key.setting().orElseThrow().name().equals("exactly-once")
                && RelaxedNames.uniform(key.text()).contains("database");
        return (asksForDatabase
                        ? "Writes to a database are not made exactly once, so they must be safe to repeat. "
                        : "")
                + "Give " + key.setting().orElseThrow().expected() + ".";
    }

    /** Kafka's keys, with the settings that stand for one of them. A setting's default word leaves its key empty. */
    ClientLayer clientLayer(ClientLayer.Kind kind) {
        Map<String, Object> keys = new HashMap<>();
        kafkaKeys.forEach((name, key) -> keys.put(name, key.text()));
        settings.forEach((name, key) -> {
            String kafkaKey = key.setting().orElseThrow().rules().kafkaKey();
            if (!kafkaKey.isEmpty()) {
                String text = key(name).map(SettingKey::text).orElse("");
                Object other = keys.put(kafkaKey, text);
                if (other != null && !other.equals(text)) {
                    throw disagreement(prefix + "." + name, prefix + ".properties." + kafkaKey);
                }
            }
        });
        return new ClientLayer(prefix, kind, keys);
    }
}
