package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ClientKeys;
import io.penstock.autoconfigure.internal.settings.ClientLayer;
import io.penstock.container.ListenerConfigurationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** Reads the application's {@link KafkaConnectionDetails} beans. Loaded only when Boot's Kafka module is there. */
final class BootConnectionDetails {

    private BootConnectionDetails() {}

    /** The keys of a bean that a test, a service connection or the application supplies. */
    static Optional<ClientLayer> supplied(ApplicationContext context) {
        var provider = context.getBeanProvider(KafkaConnectionDetails.class);
        List<KafkaConnectionDetails> supplied =
                provider.stream().filter(bean -> !isBootsOwn(bean)).toList();
        if (supplied.isEmpty()) {
            return Optional.empty();
        }
        KafkaConnectionDetails chosen = supplied.size() == 1 ? supplied.get(0) : provider.getIfUnique();
        if (chosen == null) {
            throw new ListenerConfigurationException(
                    "There are " + supplied.size() + " KafkaConnectionDetails beans.", "Mark one as @Primary.");
        }
        return Optional.of(new ClientLayer("the KafkaConnectionDetails bean", ClientLayer.Kind.SUPPLIED, keys(chosen)));
    }

    /** The keys of the bean that Boot makes from {@code spring.kafka} when none is supplied. */
    static Map<String, Object> madeByBoot(ApplicationContext context) {
        return context.getBeanProvider(KafkaConnectionDetails.class).stream()
                .filter(BootConnectionDetails::isBootsOwn)
                .findFirst()
                .map(BootConnectionDetails::keys)
                .orElse(Map.of());
    }

    private static boolean isBootsOwn(KafkaConnectionDetails bean) {
        return bean.getClass()
                .getName()
                .equals(KafkaConnectionDetails.class.getPackageName() + ".PropertiesKafkaConnectionDetails");
    }

    private static Map<String, Object> keys(KafkaConnectionDetails details) {
        KafkaConnectionDetails.Configuration consumer = details.getConsumer();
        Map<String, Object> keys = new HashMap<>();
        keys.put(ClientKeys.SERVERS, String.join(",", consumer.getBootstrapServers()));
        Optional.ofNullable(consumer.getSecurityProtocol())
                .filter(StringUtils::hasText)
                .ifPresent(protocol -> keys.put(ClientKeys.PROTOCOL, protocol));
        Optional.ofNullable(consumer.getSslBundle()).ifPresent(bundle -> keys.put(ClientKeys.BUNDLE, bundle));
        return keys;
    }
}
