package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ClientKeys;
import io.penstock.autoconfigure.internal.settings.ClientLayer;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.Causes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;
import org.springframework.util.StringUtils;

/**
 * Asks Boot's {@link KafkaProperties} bean for the keys that Boot gives to its own consumers, which include what a
 * post-processor has added to it. Loaded only when Boot's Kafka module is there.
 */
final class BootKafkaProperties {

    private static final String SOURCE = "the KafkaProperties bean";

    private final KafkaProperties properties;
    private final ApplicationContext context;

    private BootKafkaProperties(KafkaProperties properties, ApplicationContext context) {
        this.properties = properties;
        this.context = context;
    }

    static Optional<BootKafkaProperties> find(ApplicationContext context) {
        return Optional.ofNullable(
                        context.getBeanProvider(KafkaProperties.class).getIfUnique())
                .map(properties -> new BootKafkaProperties(properties, context));
    }

    /**
     * Boot's keys, each in a layer named after the place that it is written in. What is only a default of Boot's is left out,
     * so that a listener's own defaults apply.
     */
    List<ClientLayer> layers(List<ClientLayer> written) {
        Map<String, Object> defaults = consumerKeys(new KafkaProperties());
        Map<String, Object> resolved = resolve();
        List<ClientLayer> layers = new ArrayList<>();
        resolved.forEach((key, value) -> {
            Optional<String> place = written.stream()
                    .filter(layer -> isSame(value, layer.keys().get(key)))
                    .map(ClientLayer::source)
                    .reduce((earlier, later) -> later);
            if (place.isPresent() || !value.equals(defaults.get(key))) {
                // The bundle comes last, because a store in a later layer would take its place.
                layers.add(
                        key.equals(ClientKeys.BUNDLE) ? layers.size() : 0,
                        new ClientLayer(place.orElse(SOURCE), ClientLayer.Kind.FALLBACK, Map.of(key, value)));
            }
        });
        return layers;
    }

    /** What Boot gives to its consumer factory, apart from the connection details. */
    Map<String, Object> consumerKeys() {
        return consumerKeys(properties);
    }

    SpringKafkaJaas jaas() {
        KafkaProperties.Jaas jaas = properties.getJaas();
        return new SpringKafkaJaas(
                jaas.isEnabled(), jaas.getLoginModule(), jaas.getControlFlag().name(), jaas.getOptions());
    }

    private Map<String, Object> resolve() {
        try {
            Map<String, Object> keys = consumerKeys(properties);
            keys.putAll(BootConnectionDetails.madeByBoot(context));
            // By its name and not from the details, so that a reloaded bundle is used.
            Stream.of(properties.getSsl(), properties.getConsumer().getSsl())
                    .map(KafkaProperties.Ssl::getBundle)
                    .filter(StringUtils::hasText)
                    .forEach(name -> keys.put(ClientKeys.BUNDLE, name));
            return keys;
        } catch (RuntimeException e) {
            throw new ListenerConfigurationException(
                    "Boot cannot resolve spring.kafka: " + Causes.describe(e) + ".", "Correct those settings.", e);
        }
    }

    /** The method's successor is new in Boot 4.2, and these jars also run on 4.0. */
    @SuppressWarnings("removal")
    private static Map<String, Object> consumerKeys(KafkaProperties properties) {
        Map<String, Object> keys = new HashMap<>();
        properties.buildConsumerProperties().forEach((key, value) -> {
            if (value instanceof Collection<?> items) {
                keys.put(key, StringUtils.collectionToCommaDelimitedString(items));
            } else if (value != null) {
                keys.put(key, value instanceof Class<?> type ? type.getName() : value.toString());
            }
        });
        // A setting left blank counts as not set, as it does for every other source of these.
        Stream.of(ClientKeys.SERVERS, ClientKeys.PROTOCOL, ClientKeys.GROUP, "client.id", "auto.offset.reset")
                .forEach(key -> keys.remove(key, ""));
        return keys;
    }

    private static boolean isSame(Object resolved, @Nullable Object written) {
        // Boot has turned a store's location into its path.
        return written instanceof Resource || resolved.equals(written);
    }
}
