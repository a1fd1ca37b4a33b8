package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.BatchDecoder;
import io.penstock.internal.support.JvmMemory;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Derives the settings of a listener's dead-letter producers from the listener's own Kafka properties. */
final class ProducerSettings {

    /** Room for the largest batch that can be decoded. Only letters in flight take memory. */
    private static final int MAX_LETTER_BYTES = BatchDecoder.MAX_INFLATED_BYTES + 1024 * 1024;

    private static final int MAX_UNCOMPRESSED_BYTES = 1024 * 1024;

    /**
     * The JDK writes a request through a direct buffer of its size, which the producer's thread keeps. A container may
     * allow only 10 MB of those, for the producers of many listeners.
     */
    private static final int MAX_PLAIN_REQUEST_BYTES =
            (int) Math.max(32 * 1024, Math.min(MAX_UNCOMPRESSED_BYTES, JvmMemory.LIMITS.direct() / 320));

    /** Both clients have these keys, but a consumer's value makes no sense for the producer. */
    private static final Set<String> NOT_SHARED = Set.of(
            ProducerConfig.INTERCEPTOR_CLASSES_CONFIG,
            ProducerConfig.METRIC_REPORTER_CLASSES_CONFIG,
            ProducerConfig.TRANSACTIONAL_ID_CONFIG,
            ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
            ProducerConfig.PARTITIONER_CLASS_CONFIG,
            ProducerConfig.RETRIES_CONFIG);

    private ProducerSettings() {}

    static String clientId(DispatchSettings settings) {
        return settings.properties().getOrDefault(ProducerConfig.CLIENT_ID_CONFIG, "penstock") + "-" + settings.id()
                + "-dlt";
    }

    /** For letters of usual size. They are not compressed unless the user says so, since not every broker allows it. */
    static Map<String, Object> plain(DispatchSettings settings) {
        // Keys that Kafka does not know stay, since login plug-ins read their own.
        Map<String, Object> config = new HashMap<>(settings.properties());
        config.keySet().removeAll(NOT_SHARED);
        config.keySet()
                .removeIf(key -> ConsumerConfig.configNames().contains(key)
                        && !ProducerConfig.configNames().contains(key));
        config.put(ProducerConfig.CLIENT_ID_CONFIG, clientId(settings));
        config.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, 3000);
        // The producer logs each failed try.
        config.putIfAbsent(ProducerConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG, 10_000);
        config.putIfAbsent(ProducerConfig.RETRY_BACKOFF_MAX_MS_CONFIG, 5_000);
        // Listeners push no telemetry, which would be compressed with a native library.
        config.put(ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_PLAIN_REQUEST_BYTES);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        config.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        return config;
    }

    /** For letters that are too large for the plain producer, and that a topic may still take as they are. */
    static Map<String, Object> large(DispatchSettings settings) {
        Map<String, Object> config = plain(settings);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, clientId(settings) + "-large");
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_UNCOMPRESSED_BYTES);
        return config;
    }

    /** The settings of a producer that compresses, for dead letters that are too large uncompressed. */
    static Map<String, Object> compressing(DispatchSettings settings, String codec) {
        Map<String, Object> config = plain(settings);
        config.put(ProducerConfig.CLIENT_ID_CONFIG, clientId(settings) + "-" + codec);
        config.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, codec);
        config.put(ProducerConfig.BUFFER_MEMORY_CONFIG, (long) MAX_LETTER_BYTES);
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_LETTER_BYTES);
        return config;
    }
}
