package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.BatchDecoder;
import io.penstock.internal.support.ClientValues;
import io.penstock.internal.support.JvmMemory;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** Derives the settings of a listener's producers from its own Kafka properties, and from those under {@code producer}. */
final class ProducerSettings {

    /** Kafka's default for {@code batch.size}, which every topic that is in use accepts. */
    static final int USUAL_BATCH_BYTES = 16 * 1024;

    /** Room for the largest batch that can be decoded. Only letters in flight take memory. */
    private static final int MAX_LETTER_BYTES = BatchDecoder.MAX_INFLATED_BYTES + 1024 * 1024;

    private static final int MAX_UNCOMPRESSED_BYTES = 1024 * 1024;

    /**
     * The JDK writes a request through a direct buffer of its size, which the producer's thread keeps. A container may
     * allow only 10 MB of those, for the producers of many listeners.
     */
    private static final int MAX_PLAIN_REQUEST_BYTES =
            (int) Math.max(32 * 1024, Math.min(MAX_UNCOMPRESSED_BYTES, JvmMemory.LIMITS.direct() / 320));

    private static final int RESULT_BATCH_BYTES = Math.min(128 * 1024, MAX_PLAIN_REQUEST_BYTES / 2);

    /** A producer keeps what it has allocated, and many listeners may share a small heap. */
    private static final long RESULT_BUFFER_BYTES = Math.min(16L << 20, JvmMemory.LIMITS.heap() / 128);

    /** Readers of the results wait this long after a crash, and then for the broker's next sweep. */
    private static final int TRANSACTION_TIMEOUT_MS = 10_000;

    /** Both clients have these keys, but a consumer's value makes no sense for the producer. */
    private static final Set<String> NOT_SHARED = Set.of(
            ProducerConfig.INTERCEPTOR_CLASSES_CONFIG,
            ProducerConfig.METRIC_REPORTER_CLASSES_CONFIG,
            ProducerConfig.TRANSACTIONAL_ID_CONFIG,
            ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
            ProducerConfig.PARTITIONER_CLASS_CONFIG,
            ProducerConfig.RETRIES_CONFIG);

    private static final ConfigDef PRODUCER_KEYS = ProducerConfig.configDef();

    private ProducerSettings() {}

    private static String letterClientId(DispatchSettings settings) {
        return common(settings).getOrDefault(ProducerConfig.CLIENT_ID_CONFIG, "penstock") + "-" + settings.id()
                + "-dlt";
    }

    /** Nothing is compressed unless the user says so, since not every broker allows it. */
    private static Map<String, Object> common(DispatchSettings settings) {
        // Keys that Kafka does not know stay, since login plug-ins read their own.
        Map<String, Object> config = new HashMap<>(settings.properties());
        config.keySet().removeAll(NOT_SHARED);
        config.keySet()
                .removeIf(key -> ConsumerConfig.configNames().contains(key)
                        && !ProducerConfig.configNames().contains(key));
        config.putAll(settings.output().producerProperties());
        config.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
        // The producer logs each failed try.
        config.putIfAbsent(ProducerConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG, 10_000);
        config.putIfAbsent(ProducerConfig.RETRY_BACKOFF_MAX_MS_CONFIG, 5_000);
        // Listeners push no telemetry, which would be compressed with a native library.
        config.put(ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        return config;
    }

    /** For the engine that looks topics up, on the cluster and with the login that the producers use. */
    static Map<String, Object> lookUps(DispatchSettings settings) {
        Map<String, Object> properties = new HashMap<>(settings.properties());
        settings.output().producerProperties().forEach((key, value) -> {
            if (!NOT_SHARED.contains(key)) {
                properties.put(key, value);
            }
        });
        properties.remove(ConsumerConfig.GROUP_ID_CONFIG);
        properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        properties.put(ConsumerConfig.CLIENT_ID_CONFIG, letterClientId(settings));
        properties.putIfAbsent(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        return properties;
    }

    /** For letters of usual size. */
    static Map<String, Object> letters(DispatchSettings settings) {
        Map<String, Object> config = common(settings);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, letterClientId(settings));
        config.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, 3000);
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_PLAIN_REQUEST_BYTES);
        config.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        return config;
    }

    /** For letters that are too large for the plain producer, and that a topic may still take as they are. */
    static Map<String, Object> largeLetters(DispatchSettings settings) {
        Map<String, Object> config = letters(settings);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, letterClientId(settings) + "-large");
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_UNCOMPRESSED_BYTES);
        return config;
    }

    /** Changes these settings for dead letters that are too large uncompressed. */
    static Map<String, Object> compressing(Map<String, Object> plain, String codec) {
        Map<String, Object> config = new HashMap<>(plain);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, plain.get(ProducerConfig.CLIENT_ID_CONFIG) + "-" + codec);
        config.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, codec);
        config.put(ProducerConfig.BUFFER_MEMORY_CONFIG, (long) MAX_LETTER_BYTES);
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_LETTER_BYTES);
        return config;
    }

    /** For the results of the member with this client id. */
    static Map<String, Object> results(DispatchSettings settings, String clientId) {
        Map<String, Object> config = common(settings);
        Object prefix = settings.output().producerProperties().get(ProducerConfig.CLIENT_ID_CONFIG);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, prefix == null ? clientId + "-results" : prefix + "-" + clientId);
        config.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, TRANSACTION_TIMEOUT_MS);
        config.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, RESULT_BATCH_BYTES);
        config.putIfAbsent(
                ProducerConfig.BUFFER_MEMORY_CONFIG, Math.max(RESULT_BUFFER_BYTES, 2L * maxResultBytes(settings)));
        // Each round of results ends with a flush, so lingering only fills the batches and delays nothing.
        config.putIfAbsent(ProducerConfig.LINGER_MS_CONFIG, 100);
        config.putIfAbsent(ProducerConfig.SEND_BUFFER_CONFIG, -1);
        if (settings.output().transactional()) {
            // The listener's properties may switch it off for the application's other producers.
            config.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
        }
        // Unless it is asked for, Kafka gives idempotence up in silence when another key conflicts with it.
        config.putIfAbsent(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
        if (!(Boolean) parsed(config, ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG)) {
            config.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        }
        return config;
    }

    static Map<String, Object> transactions(DispatchSettings settings, String clientId, @Nullable String instanceId) {
        Map<String, Object> config = results(settings, clientId);
        Object prefix = settings.output()
                .producerProperties()
                .getOrDefault(ProducerConfig.TRANSACTIONAL_ID_CONFIG, "penstock." + settings.groupId() + ".");
        config.put(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                prefix + settings.id() + "." + (instanceId == null ? UUID.randomUUID() : instanceId));
        config.putIfAbsent(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, TRANSACTION_TIMEOUT_MS);
        // A transaction that follows another closely is turned away until that one's markers are written.
        config.putIfAbsent(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 10);
        return config;
    }

    /** Kafka's producer splits a batch that is refused for its size only down to {@code batch.size}. */
    static Map<String, Object> withBatchesUpTo(Map<String, Object> config, int bytes) {
        if (batchBytes(config) <= bytes) {
            return config;
        }
        Map<String, Object> fitted = new HashMap<>(config);
        fitted.put(ProducerConfig.BATCH_SIZE_CONFIG, bytes);
        return fitted;
    }

    static int batchBytes(Map<String, Object> config) {
        return (Integer) parsed(config, ProducerConfig.BATCH_SIZE_CONFIG);
    }

    static Duration transactionTimeout(Map<String, Object> config) {
        return Duration.ofMillis((Integer) parsed(config, ProducerConfig.TRANSACTION_TIMEOUT_CONFIG));
    }

    static int maxResultBytes(DispatchSettings settings) {
        return (Integer) parsed(common(settings), ProducerConfig.MAX_REQUEST_SIZE_CONFIG);
    }

    static boolean compresses(DispatchSettings settings) {
        return !"none".equals(parsed(common(settings), ProducerConfig.COMPRESSION_TYPE_CONFIG));
    }

    static Object parsed(Map<String, Object> config, String name) {
        return ClientValues.parsed(PRODUCER_KEYS, config, name);
    }
}
