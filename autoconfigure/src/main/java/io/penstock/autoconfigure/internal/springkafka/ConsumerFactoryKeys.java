package io.penstock.autoconfigure.internal.springkafka;

import static io.penstock.autoconfigure.internal.springkafka.DeserializerClasses.text;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.apache.kafka.common.serialization.BytesDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.util.ClassUtils;

/** Compares how one of spring-kafka's consumer factories deserializes with how a Penstock listener will. */
final class ConsumerFactoryKeys {

    /** Deserializers whose work binding does anyway. The empty name stands for no deserializer. */
    private static final Set<String> PLAIN = Stream.concat(
                    Stream.of(""),
                    Stream.of(
                                    StringDeserializer.class,
                                    ByteArrayDeserializer.class,
                                    ByteBufferDeserializer.class,
                                    BytesDeserializer.class)
                            .map(Class::getName))
            .collect(Collectors.toUnmodifiableSet());

    private final ConsumerFactory<?, ?> factory;
    private final String bean;
    private final String what;
    private final Map<String, Object> ofFactory;

    /** What {@code spring.kafka} gives a factory. A listener has that too, or was told to differ. */
    private final Map<String, Object> ofSettings;

    /** @param what a phrase that names the factory */
    ConsumerFactoryKeys(ApplicationContext context, ConsumerFactory<?, ?> factory, String bean, String what) {
        this.factory = factory;
        this.bean = bean;
        this.what = what;
        this.ofFactory = keysOf(factory);
        this.ofSettings = ClassUtils.isPresent(
                        "org.springframework.boot.kafka.autoconfigure.KafkaProperties", context.getClassLoader())
                ? BootKafkaProperties.find(context)
                        .map(BootKafkaProperties::consumerKeys)
                        .orElse(Map.of())
                : Map.of();
    }

    List<UnappliedBeanFeature> leftovers(ListenerSettings settings, ListenerShape shape) {
        List<UnappliedBeanFeature> found = new ArrayList<>();
        if (shape.readsKey()) {
            deserializer("key", Optional.ofNullable(factory.getKeyDeserializer()), settings)
                    .ifPresent(found::add);
        }
        if (shape.valueType() != null) {
            deserializer("value", Optional.ofNullable(factory.getValueDeserializer()), settings)
                    .ifPresent(found::add);
        }
        return found;
    }

    private Optional<UnappliedBeanFeature> deserializer(
            String part, Optional<Object> instance, ListenerSettings settings) {
        Map<String, Object> ofListener = settings.dispatch().properties();
        String theirs = instance.map(one -> one.getClass().getName()).orElseGet(() -> named(ofFactory, part));
        String ours = named(ofListener, part);
        boolean wasChosen = settings.given().contains(part + "-deserializer")
                || (!PLAIN.contains(ours) && !ofSettings.isEmpty() && !ours.equals(named(ofSettings, part)));
        // An instance may have been set up in any way, so even its class among the listener's settings is no match.
        boolean isKnown = instance.isEmpty() && (theirs.equals(ours) || theirs.equals(named(ofSettings, part)));
        if (!PLAIN.contains(theirs) && !isKnown) {
            return Optional.of(new UnappliedBeanFeature(
                    bean,
                    "the %s deserializer %s, which Java code sets on %s".formatted(part, theirs, what),
                    "penstock." + part + "-deserializer, which names a class or a bean",
                    !wasChosen));
        }
        // Kafka's own keys say where and how to connect. The others are there for deserializers.
        List<String> missing = ofFactory.keySet().stream()
                .filter(key -> !ConsumerConfig.configNames().contains(key) && !key.endsWith(".delegate.class"))
                .filter(key -> PLAIN.contains(theirs) ? key.endsWith("deserializer.encoding") : theirs.equals(ours))
                .filter(key -> !ofListener.containsKey(key) || isChangedInJava(key, ofListener))
                .sorted()
                .toList();
        return Optional.of(missing)
                .filter(keys -> !keys.isEmpty())
                .map(keys -> new UnappliedBeanFeature(
                        bean,
                        String.join(", ", keys) + ", which Java code sets on " + what,
                        "the same keys under penstock.properties",
                        !wasChosen || theirs.equals(ours)));
    }

    private boolean isChangedInJava(String key, Map<String, Object> ofListener) {
        String setting = text(ofSettings.get(key));
        return !text(ofFactory.get(key)).equals(setting)
                && text(ofListener.get(key)).equals(setting);
    }

    private static String named(Map<String, Object> keys, String part) {
        return DeserializerClasses.named(keys, part).orElse("");
    }

    private static Map<String, Object> keysOf(ConsumerFactory<?, ?> factory) {
        try {
            return factory.getConfigurationProperties();
        } catch (UnsupportedOperationException e) {
            // A factory of the application's own need not tell.
            return Map.of();
        }
    }
}
