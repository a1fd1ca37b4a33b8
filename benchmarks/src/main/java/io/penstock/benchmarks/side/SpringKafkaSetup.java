package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Order;
import io.penstock.benchmarks.plan.Work;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.util.backoff.FixedBackOff;

/** What a spring-kafka application declares to do the work of a row. */
final class SpringKafkaSetup {

    private static final Set<Work> BATCHES = Set.of(Work.STRINGS, Work.BYTES_BATCH, Work.RECORDS, Work.JSON_BATCH);

    static Map<String, String> properties(Job job) {
        String consumer = "spring.kafka.consumer.";
        Map<String, String> properties = new HashMap<>();
        job.side()
                .client()
                .forEach((key, value) -> properties.put(
                        key.equals("bootstrap.servers")
                                ? "spring.kafka.bootstrap-servers"
                                : consumer + "properties." + key,
                        value));
        properties.put(consumer + "auto-offset-reset", "earliest");
        if (BATCHES.contains(job.work())) {
            properties.put("spring.kafka.listener.type", "batch");
        }
        if (job.work() == Work.JSON || job.work() == Work.JSON_BATCH || job.work() == Work.COPY_JSON) {
            properties.put(consumer + "value-deserializer", JacksonJsonDeserializer.class.getName());
            properties.put(consumer + "properties.spring.json.value.default.type", Order.class.getName());
        } else if (job.work() == Work.BYTES || job.work() == Work.BYTES_BATCH) {
            properties.put(consumer + "value-deserializer", ByteArrayDeserializer.class.getName());
        }
        return properties;
    }

    @Bean
    ContainerCustomizer<Object, Object, ConcurrentMessageListenerContainer<Object, Object>> commits(
            @Value("${benchmark.async-commits:false}") boolean async,
            @Value("${benchmark.start-paused:false}") boolean paused) {
        return container -> {
            container.getContainerProperties().setSyncCommits(!async);
            // The consumer is paused before each retry and while futures are open; the default would wait 100 ms.
            container.getContainerProperties().setPollTimeoutWhilePaused(Duration.ofMillis(1));
            if (paused) {
                container.pause();
            }
        };
    }

    /** Retries from memory and quietly, where the default would seek, fetch again and log. */
    @Bean
    DefaultErrorHandler errorHandler() {
        DefaultErrorHandler handler = new DefaultErrorHandler(new FixedBackOff(0, FixedBackOff.UNLIMITED_ATTEMPTS));
        handler.setSeekAfterError(false);
        handler.setLogLevel(KafkaException.Level.DEBUG);
        return handler;
    }
}
