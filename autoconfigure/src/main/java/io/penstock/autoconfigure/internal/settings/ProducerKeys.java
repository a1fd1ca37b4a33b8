package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.springframework.util.ClassUtils;

/** What is written under {@code producer} for one listener, its own keys over the shared ones. It does not change. */
final class ProducerKeys {
    private static final ConfigDef KAFKA = ProducerConfig.configDef();
    static final Set<String> FOR_TRANSACTIONS =
            Set.of(ProducerConfig.TRANSACTIONAL_ID_CONFIG, ProducerConfig.TRANSACTION_TIMEOUT_CONFIG);

    private final Map<String, SettingKey> written = new TreeMap<>();
    private final Map<String, Object> values = new TreeMap<>();
    private final List<String> unhonoured = new ArrayList<>();

    /** @param consumer the keys from which the producer takes its connection */
    ProducerKeys(GivenSettings shared, GivenSettings own, ClientKeys consumer, boolean transactional) {
        written.putAll(shared.producerKeys());
        if (consumer.source(ClientKeys.SERVERS).kind() == ClientLayer.Kind.OWN) {
            // One cluster's password must never go to another.
            written.keySet().removeIf(ClientSecrets::isCredential);
        }
        if (consumer.source(ClientKeys.PROTOCOL).kind() == ClientLayer.Kind.SUPPLIED) {
            written.remove(ClientKeys.PROTOCOL);
        }
        written.putAll(own.producerKeys());
        written.forEach((name, key) -> {
            // An empty value has a meaning among the security keys, where it switches a check off.
            if (key.text().isBlank() && !ClientSecrets.isCredential(name)) {
                return;
            }
            if (transactional || !FOR_TRANSACTIONS.contains(name)) {
                values.put(
                        name,
                        ClientSecrets.isCredential(name)
                                ? key.text()
                                : key.text().strip());
                whyUnused(name, key, consumer).ifPresent(reason -> unhonoured.add(key + " (" + reason + ")"));
            } else if (own.producerKeys().containsKey(name)) {
                unhonoured.add(key + " (it needs exactly-once: kafka)");
            }
        });
        refuseAnotherConnection();
        if (!consumer.isGiven(ClientKeys.PROVIDERS) && !values.containsKey(ClientKeys.PROVIDERS)) {
            checkValues();
        }
    }

    /** The keys that reach Kafka's producer and the serializers. */
    Map<String, Object> values() {
        return Collections.unmodifiableMap(values);
    }

    /** The key of this name, also if it is written with an empty value. */
    Optional<SettingKey> written(String name) {
        return Optional.ofNullable(written.get(name));
    }

    /** Names each key that has no effect, with the reason, and never shows a value. */
    List<String> unhonoured() {
        return List.copyOf(unhonoured);
    }

    private static Optional<String> whyUnused(String name, SettingKey key, ClientKeys consumer) {
        if (ClientKeys.isStore(name) && consumer.isGiven(ClientKeys.BUNDLE)) {
            return Optional.of("the SSL bundle takes its place");
        }
        if (KAFKA.names().contains(name) || name.startsWith(ClientKeys.PROVIDERS + ".")) {
            return UnhonouredKeys.unresolved(key.text());
        }
        return Optional.of(RelaxedNames.nearMiss(name, KAFKA.names())
                .map(nearest -> "did you mean " + nearest + "?")
                .orElse("not a producer key, so only serializers and plug-ins see it"));
    }

    private void refuseAnotherConnection() {
        if (values.containsKey(ClientKeys.SERVERS)) {
            throw new ListenerConfigurationException(
                    written.get(ClientKeys.SERVERS)
                            + " cannot be set, because results and dead letters go to the cluster that the listener reads.",
                    "Remove it. To write to another cluster, send with a producer of your own, and return that send's future.");
        }
        if (values.containsKey(ClientKeys.BUNDLE)) {
            throw new ListenerConfigurationException(
                    written.get(ClientKeys.BUNDLE)
                            + " cannot be set, because the producer uses the listener's SSL bundle.",
                    "Remove it, and set the listener's ssl.bundle.");
        }
    }

    private void checkValues() {
        values.forEach((name, value) -> {
            ConfigDef.ConfigKey known = KAFKA.configKeys().get(name);
            if (known != null) {
                ClientValue.check(known, value, String.valueOf(written.get(name)));
            }
        });
        checkPlugIns(ProducerConfig.INTERCEPTOR_CLASSES_CONFIG, ProducerInterceptor.class);
        checkPlugIns(ProducerConfig.PARTITIONER_CLASS_CONFIG, Partitioner.class);
        checkPlugIns(ProducerConfig.METRIC_REPORTER_CLASSES_CONFIG, MetricsReporter.class);
    }

    private void checkPlugIns(String key, Class<?> kind) {
        for (String name : RelaxedNames.listed(values.getOrDefault(key, "").toString())) {
            if (!ClassUtils.isPresent(name, null) || !kind.isAssignableFrom(ClassUtils.resolveClassName(name, null))) {
                throw new ListenerConfigurationException(
                        written.get(key) + " names '" + OneLine.of(ClientSecrets.withoutLogin(name)) + "', which is no "
                                + kind.getSimpleName() + " on the class path.",
                        "Give its full class name, and add the library that has it.");
            }
        }
    }
}
