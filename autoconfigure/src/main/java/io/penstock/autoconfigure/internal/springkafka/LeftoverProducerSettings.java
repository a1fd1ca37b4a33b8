package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.ByteBufferSerializer;
import org.apache.kafka.common.serialization.BytesSerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.serialization.UUIDSerializer;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code spring.kafka.producer}. They were written for a {@code KafkaTemplate}, which goes on using them,
 * and none applies to results: {@code acks: 1} would lose some, and a {@code StringSerializer} would refuse most.
 */
final class LeftoverProducerSettings {
    private static final String PRODUCER = "spring.kafka.producer";

    /** Serializers that write what a listener writes without one. The empty name stands for no serializer. */
    private static final Set<String> PLAIN = Stream.concat(
                    Stream.of(""),
                    Stream.of(
                                    StringSerializer.class,
                                    ByteArraySerializer.class,
                                    ByteBufferSerializer.class,
                                    BytesSerializer.class,
                                    UUIDSerializer.class)
                            .map(Class::getName))
            .collect(Collectors.toUnmodifiableSet());

    private final Environment environment;

    LeftoverProducerSettings(Environment environment) {
        this.environment = environment;
    }

    /** The parts of a result that a serializer would write. */
    static List<String> serializedParts(ResultShape results) {
        return results.records() ? List.of("key", "value") : List.of("value");
    }

    static boolean isPlain(String serializer) {
        return PLAIN.contains(serializer);
    }

    /** One line that names them all, with their counterpart. */
    Optional<String> line() {
        String names = SpringKafkaKeys.namesBelow(PRODUCER, environment)
                .map(name -> name.substring(PRODUCER.length() + 1))
                .sorted()
                .collect(Collectors.joining(", "));
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of(OneLine.of(PRODUCER + ".{" + names + "}")
                        + " -> for results, penstock.producer.*, key-serializer and value-serializer");
    }

    /** Refuses a listener whose results would have another form or place than what the application sends otherwise. */
    void check(ListenerSettings settings, ResultShape results) {
        for (String part : serializedParts(results)) {
            String setting = part + "-serializer";
            firstSet(PRODUCER + ".properties." + part + ".serializer", PRODUCER + "." + setting)
                    .filter(name -> !isPlain(text(name)) && !settings.isWritten(setting))
                    .ifPresent(name -> {
                        throw new ListenerConfigurationException(
                                "Its results would not be written by " + OneLine.of(text(name)) + " from " + name
                                        + ", which their readers may expect.",
                                "Set penstock." + setting
                                        + " to that class, with its keys under penstock.producer, or to none for text, bytes or JSON.");
                    });
        }
        for (String key : List.of("partitioner.class", "interceptor.classes")) {
            firstSet(PRODUCER + ".properties." + key, "spring.kafka.properties." + key)
                    .filter(name -> !settings.isWritten("producer." + key))
                    .ifPresent(name -> {
                        throw new ListenerConfigurationException(
                                "Its results would be sent without " + name + ", which may move or change them.",
                                "Set penstock.producer." + key + " to the same, or to an empty value to do without.");
                    });
        }
        Set<String> producers = servers(PRODUCER);
        Set<String> consumers = servers(SpringKafkaKeys.CONSUMER);
        if (!producers.isEmpty()
                && !consumers.isEmpty()
                && Collections.disjoint(producers, consumers)
                && !settings.given().contains("bootstrap-servers")) {
            throw new ListenerConfigurationException(
                    "Its results would go to the cluster that it reads, while spring.kafka gives producers other bootstrap-servers than consumers.",
                    "If that cluster is meant, name it in penstock.bootstrap-servers. To write to the other, send with a KafkaTemplate and return that send's future.");
        }
    }

    private Set<String> servers(String level) {
        Binder binder = Binder.get(environment);
        return binder.bind(level + ".bootstrap-servers", Bindable.setOf(String.class))
                .orElseGet(
                        () -> binder.bind(SpringKafkaKeys.COMMON + ".bootstrap-servers", Bindable.setOf(String.class))
                                .orElseGet(Set::of));
    }

    private Optional<String> firstSet(String... names) {
        return Stream.of(names).filter(name -> !text(name).isEmpty()).findFirst();
    }

    private String text(String name) {
        return SpringKafkaKeys.className(Binder.get(environment), name)
                .orElseGet(() -> "")
                .strip();
    }
}
