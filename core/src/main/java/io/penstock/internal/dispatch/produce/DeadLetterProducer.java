package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.BatchDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Builds the producer for a listener's dead letters from the listener's own Kafka properties. */
final class DeadLetterProducer {

    /** Room for the largest batch that can be decoded. Only letters in flight take memory. */
    private static final int MAX_LETTER_BYTES = BatchDecoder.MAX_INFLATED_BYTES + 1024 * 1024;

    /** Both clients have these keys, but a consumer's value makes no sense for the producer. */
    private static final Set<String> NOT_SHARED = Set.of(
            ProducerConfig.INTERCEPTOR_CLASSES_CONFIG,
            ProducerConfig.METRIC_REPORTER_CLASSES_CONFIG,
            ProducerConfig.TRANSACTIONAL_ID_CONFIG,
            ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
            ProducerConfig.PARTITIONER_CLASS_CONFIG,
            ProducerConfig.RETRIES_CONFIG);

    private DeadLetterProducer() {}

    static Producer<byte[], byte[]> create(DispatchSettings settings) {
        // Keys that Kafka does not know stay, since login plug-ins read their own.
        Map<String, Object> config = new HashMap<>(settings.properties());
        config.keySet().removeAll(NOT_SHARED);
        config.keySet()
                .removeIf(key -> ConsumerConfig.configNames().contains(key)
                        && !ProducerConfig.configNames().contains(key));
        config.put(
                ProducerConfig.CLIENT_ID_CONFIG,
                config.getOrDefault(ProducerConfig.CLIENT_ID_CONFIG, "penstock") + "-" + settings.id() + "-dlt");
        config.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, 3000);
        // The producer logs each failed try.
        config.putIfAbsent(ProducerConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG, 10_000);
        config.putIfAbsent(ProducerConfig.RETRY_BACKOFF_MAX_MS_CONFIG, 5_000);
        config.putIfAbsent(ProducerConfig.COMPRESSION_TYPE_CONFIG, "zstd");
        config.putIfAbsent(ProducerConfig.BUFFER_MEMORY_CONFIG, (long) MAX_LETTER_BYTES);
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_LETTER_BYTES);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        config.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }
}
