package io.penstock.autoconfigure.internal.settings;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.unit.DataSize;

/** Reads Kafka's client keys from {@code spring.kafka}, as Boot does, but with no need for spring-kafka's classes. */
final class SpringKafkaLayers {

    static final String JAAS_ENABLED = "spring.kafka.jaas.enabled";

    private static final Map<String, String> TEXT_SETTINGS = Map.ofEntries(
            Map.entry("client-id", "client.id"),
            Map.entry("group-id", "group.id"),
            Map.entry("auto-offset-reset", "auto.offset.reset"),
            Map.entry("enable-auto-commit", "enable.auto.commit"),
            Map.entry("max-poll-records", "max.poll.records"),
            Map.entry("key-deserializer", "key.deserializer"),
            Map.entry("value-deserializer", "value.deserializer"),
            Map.entry("security.protocol", "security.protocol"),
            Map.entry("ssl.bundle", BundleSslEngineFactory.BUNDLE),
            Map.entry("ssl.protocol", "ssl.protocol"),
            Map.entry("ssl.key-password", "ssl.key.password"),
            Map.entry("ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain"),
            Map.entry("ssl.key-store-key", "ssl.keystore.key"),
            Map.entry("ssl.key-store-password", "ssl.keystore.password"),
            Map.entry("ssl.key-store-type", "ssl.keystore.type"),
            Map.entry("ssl.trust-store-certificates", "ssl.truststore.certificates"),
            Map.entry("ssl.trust-store-password", "ssl.truststore.password"),
            Map.entry("ssl.trust-store-type", "ssl.truststore.type"));

    private static final Map<String, String> TIME_SETTINGS = Map.of(
            "auto-commit-interval", "auto.commit.interval.ms",
            "fetch-max-wait", "fetch.max.wait.ms",
            "heartbeat-interval", "heartbeat.interval.ms",
            "max-poll-interval", "max.poll.interval.ms");

    private static final Map<String, String> FILE_SETTINGS = Map.of(
            "ssl.key-store-location", "ssl.keystore.location",
            "ssl.trust-store-location", "ssl.truststore.location");

    private final Binder binder;
    private final ResourceLoader resources;

    SpringKafkaLayers(Environment environment, ResourceLoader resources) {
        this.binder = Binder.get(environment);
        this.resources = resources;
    }

    /** The layer that wins comes last. */
    List<ClientLayer> read() {
        ClientLayer common = layer("spring.kafka");
        jaasConfig().ifPresent(config -> common.keys().putIfAbsent("sasl.jaas.config", config));
        return List.of(common, layer("spring.kafka.consumer"));
    }

    private ClientLayer layer(String prefix) {
        Map<String, Object> keys = new LinkedHashMap<>();
        copy(prefix, TEXT_SETTINGS, String.class, text -> text, keys);
        copy(prefix, TIME_SETTINGS, Duration.class, time -> Long.toString(time.toMillis()), keys);
        copy(prefix, FILE_SETTINGS, String.class, resources::getResource, keys);
        copy(prefix, Map.of("fetch-min-size", "fetch.min.bytes"), DataSize.class, size -> "" + size.toBytes(), keys);
        copy(prefix, Map.of("isolation-level", "isolation.level"), String.class, SpringKafkaLayers::isolation, keys);
        keys.putAll(map(prefix + ".properties"));
        // Boot takes these two from its connection details, which win over the map.
        copy(prefix, Map.of("security.protocol", "security.protocol"), String.class, text -> text, keys);
        binder.bind(prefix + ".bootstrap-servers", Bindable.listOf(String.class))
                .map(servers -> String.join(",", servers))
                .ifBound(servers -> putUnlessBlank(keys, "bootstrap.servers", servers));
        return new ClientLayer(prefix, keys, false);
    }

    private <T> void copy(
            String prefix,
            Map<String, String> settings,
            Class<T> type,
            Function<T, Object> format,
            Map<String, Object> keys) {
        settings.forEach((setting, key) -> binder.bind(prefix + "." + setting, type)
                .ifBound(value -> putUnlessBlank(keys, key, value.toString().isBlank() ? "" : format.apply(value))));
    }

    private static void putUnlessBlank(Map<String, Object> keys, String key, Object value) {
        if (!value.toString().isBlank()) {
            keys.put(key, value);
        }
    }

    private Map<String, String> map(String name) {
        return binder.bind(name, Bindable.mapOf(String.class, String.class)).orElseGet(Map::of);
    }

    /** Boot binds an enum here, so any case and separator will do. */
    private static String isolation(String text) {
        return Names.uniform(text).replaceFirst("^read", "read_");
    }

    /** Like Boot, this yields to a JAAS file that the JVM was given. */
    private Optional<String> jaasConfig() {
        if (!binder.bind(JAAS_ENABLED, Boolean.class).orElseGet(() -> false)
                || System.getProperty("java.security.auth.login.config") != null) {
            return Optional.empty();
        }
        String module = binder.bind("spring.kafka.jaas.login-module", String.class)
                .orElseGet(() -> "com.sun.security.auth.module.Krb5LoginModule");
        String flag =
                binder.bind("spring.kafka.jaas.control-flag", String.class).orElseGet(() -> "required");
        String options = map("spring.kafka.jaas.options").entrySet().stream()
                .map(option -> " " + option.getKey() + "=" + quoted(option.getValue()))
                .collect(Collectors.joining());
        return Optional.of(module + " " + flag.toLowerCase(Locale.ROOT) + options + ";");
    }

    private static String quoted(String value) {
        return '"'
                + value.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}
