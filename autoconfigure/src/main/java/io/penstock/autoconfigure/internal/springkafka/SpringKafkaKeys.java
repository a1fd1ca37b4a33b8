package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ClientKeys;
import io.penstock.autoconfigure.internal.settings.ClientLayer;
import io.penstock.autoconfigure.internal.settings.RelaxedNames;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/**
 * The client keys that are written under {@code spring.kafka}, read with no need for Boot's Kafka module. They stand in for
 * {@link BootKafkaProperties} where that is absent, and otherwise tell a written value from a default of Boot's.
 */
final class SpringKafkaKeys {

    static final String COMMON = "spring.kafka";
    static final String CONSUMER = "spring.kafka.consumer";

    /** A setting, and how to read the value of the client key that it stands for. */
    private record Setting(String name, String key, BiFunction<Binder, String, BindResult<String>> reader) {

        Setting(String name, String key) {
            this(name, key, (binder, fullName) -> binder.bind(fullName, String.class));
        }
    }

    /** Boot takes these from its connection details, which win over the maps of both levels. */
    private static final List<Setting> CONNECTION = List.of(
            new Setting("bootstrap-servers", ClientKeys.SERVERS, SpringKafkaKeys::list),
            new Setting("security.protocol", ClientKeys.PROTOCOL),
            new Setting("ssl.bundle", ClientKeys.BUNDLE));

    private static final List<Setting> BOTH_LEVELS = List.of(
            new Setting("client-id", "client.id"),
            new Setting("ssl.protocol", "ssl.protocol"),
            new Setting("ssl.key-password", "ssl.key.password"),
            new Setting("ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain"),
            new Setting("ssl.key-store-key", "ssl.keystore.key"),
            new Setting("ssl.key-store-location", "ssl.keystore.location"),
            new Setting("ssl.key-store-password", "ssl.keystore.password"),
            new Setting("ssl.key-store-type", "ssl.keystore.type"),
            new Setting("ssl.trust-store-certificates", "ssl.truststore.certificates"),
            new Setting("ssl.trust-store-location", "ssl.truststore.location"),
            new Setting("ssl.trust-store-password", "ssl.truststore.password"),
            new Setting("ssl.trust-store-type", "ssl.truststore.type"));

    private static final List<Setting> CONSUMER_ONLY = List.of(
            new Setting("group-id", ClientKeys.GROUP),
            new Setting("auto-offset-reset", "auto.offset.reset"),
            new Setting("enable-auto-commit", "enable.auto.commit"),
            new Setting("max-poll-records", "max.poll.records"),
            new Setting("key-deserializer", "key.deserializer", SpringKafkaKeys::className),
            new Setting("value-deserializer", "value.deserializer", SpringKafkaKeys::className),
            new Setting("auto-commit-interval", "auto.commit.interval.ms", SpringKafkaKeys::millis),
            new Setting("fetch-max-wait", "fetch.max.wait.ms", SpringKafkaKeys::millis),
            new Setting("heartbeat-interval", "heartbeat.interval.ms", SpringKafkaKeys::millis),
            new Setting("max-poll-interval", "max.poll.interval.ms", SpringKafkaKeys::millis),
            new Setting("fetch-min-size", "fetch.min.bytes", SpringKafkaKeys::bytes),
            new Setting("isolation-level", "isolation.level", SpringKafkaKeys::isolation));

    private final Binder binder;
    private final ApplicationContext context;

    SpringKafkaKeys(ApplicationContext context) {
        this.binder = Binder.get(context.getEnvironment());
        this.context = context;
    }

    /** In Boot's order, with the layer that wins last. */
    List<ClientLayer> layers() {
        return List.of(
                settings(COMMON, BOTH_LEVELS),
                map(COMMON),
                settings(CONSUMER, BOTH_LEVELS),
                settings(CONSUMER, CONSUMER_ONLY),
                map(CONSUMER),
                settings(COMMON, CONNECTION),
                settings(CONSUMER, CONNECTION));
    }

    private ClientLayer settings(String prefix, List<Setting> settings) {
        Map<String, Object> keys = new HashMap<>();
        for (Setting setting : settings) {
            setting.reader().apply(binder, prefix + "." + setting.name()).ifBound(text -> {
                if (!text.isBlank()) {
                    keys.put(setting.key(), setting.key().endsWith(".location") ? context.getResource(text) : text);
                }
            });
        }
        return new ClientLayer(prefix, ClientLayer.Kind.FALLBACK, keys);
    }

    private ClientLayer map(String prefix) {
        String name = prefix + ".properties";
        Map<String, String> keys =
                binder.bind(name, Bindable.mapOf(String.class, String.class)).orElseGet(Map::of);
        return new ClientLayer(name, ClientLayer.Kind.FALLBACK, new HashMap<>(keys));
    }

    /**
     * Names the keys that look like a consumer's settings but stand where Boot does not read them, each with the place where
     * it would be read. Applications keep keys of their own here too, and those are left alone.
     */
    List<String> strayKeys() {
        return namesBelow(COMMON, context.getEnvironment())
                .flatMap(name -> placeMeant(name).map(place -> name + " (did you mean " + place + "?)").stream())
                .toList();
    }

    /** The names that are written below this prefix. A list counts as one. */
    static Stream<String> namesBelow(String prefix, Environment environment) {
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .flatMap(source -> source instanceof IterableConfigurationPropertySource listable
                        ? listable.stream()
                        : Stream.of())
                .filter(ConfigurationPropertyName.of(prefix)::isAncestorOf)
                .map(name -> name.toString().replaceFirst("\\[\\d+]$", ""))
                .distinct();
    }

    private static Optional<String> placeMeant(String name) {
        String prefix = name.startsWith(CONSUMER + ".") ? CONSUMER : COMMON;
        String rest = name.substring(prefix.length());
        List<String> consumerOnly = CONSUMER_ONLY.stream().map(Setting::name).toList();
        List<String> common = Stream.concat(CONNECTION.stream(), BOTH_LEVELS.stream())
                .map(Setting::name)
                .toList();
        if (RelaxedNames.sameAs(rest, common).isPresent()
                || (prefix.equals(CONSUMER)
                        && RelaxedNames.sameAs(rest, consumerOnly).isPresent())) {
            return Optional.empty();
        }
        return RelaxedNames.nearMiss(rest, consumerOnly)
                .map(setting -> CONSUMER + "." + setting)
                .or(() -> RelaxedNames.nearMiss(rest, common).map(setting -> prefix + "." + setting))
                .or(() -> RelaxedNames.sameAs(rest, ConsumerConfig.configNames())
                        .map(key -> prefix + ".properties." + key));
    }

    /** A test's dynamic property may be the class itself. A name is not loaded, since spring-kafka may be gone. */
    static BindResult<String> className(Binder binder, String name) {
        return binder.bind(name, Object.class)
                .map(value -> value instanceof Class<?> type ? type.getName() : value.toString());
    }

    private static BindResult<String> list(Binder binder, String name) {
        return binder.bind(name, Bindable.listOf(String.class)).map(items -> String.join(",", items));
    }

    private static BindResult<String> millis(Binder binder, String name) {
        return binder.bind(name, Duration.class).map(time -> Long.toString(time.toMillis()));
    }

    private static BindResult<String> bytes(Binder binder, String name) {
        return binder.bind(name, DataSize.class).map(size -> Long.toString(size.toBytes()));
    }

    private static BindResult<String> isolation(Binder binder, String name) {
        return binder.bind(name, IsolationLevel.class).map(Object::toString);
    }
}
