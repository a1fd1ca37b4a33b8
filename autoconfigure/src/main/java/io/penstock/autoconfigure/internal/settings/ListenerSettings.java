package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.support.OneLine;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How one listener runs, once every fallback has been applied. It does not change afterwards. */
public final class ListenerSettings {

    private final DispatchSettings dispatch;
    private final ListenerProperties properties;
    private final GivenSettings ownSettings;
    private final GivenSettings sharedSettings;
    private final ClientKeys client;
    private final ProducerKeys producer;
    private final UnhonouredKeys unhonoured;
    private final @Nullable ClassLoader classLoader;

    ListenerSettings(
            DispatchSettings dispatch,
            ListenerProperties properties,
            GivenSettings ownSettings,
            GivenSettings sharedSettings,
            ClientKeys client,
            ProducerKeys producer,
            UnhonouredKeys unhonoured,
            @Nullable ClassLoader classLoader) {
        this.dispatch = dispatch;
        this.properties = properties;
        this.ownSettings = ownSettings;
        this.sharedSettings = sharedSettings;
        this.client = client;
        this.producer = producer;
        this.unhonoured = unhonoured;
        this.classLoader = classLoader;
    }

    public String id() {
        return dispatch.id();
    }

    public String groupId() {
        return dispatch.groupId();
    }

    public DispatchSettings dispatch() {
        return dispatch;
    }

    /** Its settings; Kafka's keys are in {@link #dispatch}. */
    public ListenerProperties properties() {
        return properties;
    }

    /** The names of the settings given for this listener alone. */
    public Set<String> own() {
        return ownSettings.names();
    }

    /** The names of the settings given for this listener, or for all. */
    public Set<String> given() {
        return ownSettings.over(sharedSettings).names();
    }

    /** Whether the setting, or the key {@code producer.<name>}, is written at all, be it as its default. */
    public boolean isWritten(String name) {
        String section = SettingKey.PRODUCER_KEYS + ".";
        return name.startsWith(section)
                ? producer.written(name.substring(section.length())).isPresent()
                : ownSettings.over(sharedSettings).settings().containsKey(name);
    }

    /** Kafka's keys with those under {@code producer} on top, as serializers are configured with them. */
    public Map<String, Object> producerKeys() {
        Map<String, Object> keys = new HashMap<>(dispatch.properties());
        keys.putAll(producer.values());
        return keys;
    }

    /** A phrase that names its group and servers, where they came from, and the credentials that it did not inherit. */
    public String origin() {
        return OneLine.of("group '%s' (from %s) on %s (from %s%s)"
                .formatted(
                        groupId(),
                        client.source(ClientKeys.GROUP),
                        String.join(",", client.servers()),
                        client.source(ClientKeys.SERVERS),
                        client.withheld().isEmpty()
                                ? ""
                                : ", so it does not inherit " + String.join(", ", client.withheld())));
    }

    /** Every setting that has a value, by its name in YAML, with secrets masked. Kafka's keys follow as {@code properties.*} and {@code producer.*}. */
    public Map<String, Object> effective() {
        Map<String, Object> shown = new LinkedHashMap<>();
        for (SettingDescription setting : SettingDescription.of(properties)) {
            Object value = setting.value();
            if (value != null) {
                shown.put(setting.name(), value);
            }
        }
        dispatch.properties().entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(key ->
                        shown.put("properties." + key.getKey(), ClientSecrets.masked(key.getKey(), key.getValue())));
        producer.values().forEach((key, value) -> shown.put("producer." + key, ClientSecrets.masked(key, value)));
        return Collections.unmodifiableMap(shown);
    }

    GivenSettings ownSettings() {
        return ownSettings;
    }

    GivenSettings sharedSettings() {
        return sharedSettings;
    }

    /** The application's, which loads the classes that settings name. */
    @Nullable
    ClassLoader classLoader() {
        return classLoader;
    }

    ClientKeys client() {
        return client;
    }

    ProducerKeys producer() {
        return producer;
    }

    UnhonouredKeys unhonoured() {
        return unhonoured;
    }
}
