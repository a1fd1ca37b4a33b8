package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Finds the broker that a test, or a service connection, hands to the application. */
final class SuppliedBroker {

    private static final String EMBEDDED = "spring.embedded.kafka.brokers";
    private static final String BOOT_PACKAGE = "org.springframework.boot.kafka.autoconfigure.";

    private SuppliedBroker() {}

    static Optional<ClientLayer> find(ApplicationContext context) {
        boolean hasDetails = ClassUtils.isPresent(BOOT_PACKAGE + "KafkaConnectionDetails", context.getClassLoader());
        Optional<ClientLayer> details = hasDetails ? Details.find(context) : Optional.empty();
        return details.or(() -> Optional.ofNullable(context.getEnvironment().getProperty(EMBEDDED))
                .filter(StringUtils::hasText)
                // An embedded broker speaks nothing else, whatever the application's own cluster does.
                .map(servers -> new ClientLayer(
                        EMBEDDED, Map.of("bootstrap.servers", servers, "security.protocol", "PLAINTEXT"), true)));
    }

    /** Loaded only when Boot's Kafka module is there. */
    private static final class Details {

        private Details() {}

        static Optional<ClientLayer> find(ApplicationContext context) {
            var provider = context.getBeanProvider(KafkaConnectionDetails.class);
            List<KafkaConnectionDetails> supplied = provider.stream()
                    .filter(bean ->
                            !bean.getClass().getName().equals(BOOT_PACKAGE + "PropertiesKafkaConnectionDetails"))
                    .toList();
            if (supplied.isEmpty()) {
                return Optional.empty();
            }
            KafkaConnectionDetails chosen = supplied.size() == 1 ? supplied.get(0) : provider.getIfUnique();
            if (chosen == null) {
                throw new ListenerConfigurationException(
                        "There are " + supplied.size() + " KafkaConnectionDetails beans.", "Mark one as @Primary.");
            }
            KafkaConnectionDetails.Configuration consumer = chosen.getConsumer();
            Map<String, Object> keys = new HashMap<>();
            keys.put("bootstrap.servers", String.join(",", consumer.getBootstrapServers()));
            Optional.ofNullable(consumer.getSecurityProtocol())
                    .filter(StringUtils::hasText)
                    .ifPresent(protocol -> keys.put("security.protocol", protocol));
            Optional.ofNullable(consumer.getSslBundle())
                    .ifPresent(bundle -> keys.put(BundleSslEngineFactory.BUNDLE, bundle));
            return Optional.of(new ClientLayer("the KafkaConnectionDetails bean", keys, true));
        }
    }
}
