package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Finds the keys that Kafka's producer would refuse together. It is made only when needed, long after start-up. */
public final class ProducerConflicts {

    private static final int MAX_IDEMPOTENT_IN_FLIGHT = 5;

    private ProducerConflicts() {}

    /** Throws an IllegalArgumentException whose message begins with the name of the setting to change. */
    public static void check(DispatchSettings settings) {
        Map<String, Object> config = ProducerSettings.results(settings, settings.id());
        if ((Boolean) ProducerSettings.parsed(config, ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG)) {
            String ordered = ", which the producer needs to keep results in order and free of repeats";
            require(
                    number(config, ProducerConfig.RETRIES_CONFIG) > 0,
                    ProducerConfig.RETRIES_CONFIG,
                    "be at least 1" + ordered);
            require(
                    number(config, ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION) <= MAX_IDEMPOTENT_IN_FLIGHT,
                    ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION,
                    "be at most " + MAX_IDEMPOTENT_IN_FLIGHT + ordered);
        }
        long oneTry = number(config, ProducerConfig.LINGER_MS_CONFIG)
                + number(config, ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG);
        require(
                !config.containsKey(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG)
                        || number(config, ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG) >= oneTry,
                ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
                "be at least " + oneTry + ", the sum of linger.ms and request.timeout.ms");
        long batch = number(config, ProducerConfig.BATCH_SIZE_CONFIG);
        require(
                number(config, ProducerConfig.BUFFER_MEMORY_CONFIG) >= batch,
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                "be at least batch.size, which is " + batch);
    }

    private static long number(Map<String, Object> config, String key) {
        return ((Number) ProducerSettings.parsed(config, key)).longValue();
    }

    private static void require(boolean holds, String key, String rule) {
        if (!holds) {
            throw new IllegalArgumentException("producer." + key + " must " + rule);
        }
    }
}
