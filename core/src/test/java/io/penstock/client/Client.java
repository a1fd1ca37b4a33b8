package io.penstock.client;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The two implementations. A test that runs on both proves that what it expects is KafkaConsumer's behaviour. */
enum Client {
    PENSTOCK,
    KAFKA;

    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final Duration SHORT_POLL = Duration.ofMillis(20);

    /** Settings for a new group on the shared broker; the arguments are further keys and values in turn. */
    static Map<String, Object> settings(Object... more) {
        Map<String, Object> settings = new HashMap<>();
        settings.put("bootstrap.servers", KafkaCluster.shared().bootstrapServers());
        settings.put("group.id", KafkaClients.uniqueName("group"));
        settings.put("auto.offset.reset", "earliest");
        settings.put("enable.auto.commit", false);
        settings.put("enable.metrics.push", false);
        settings.put("fetch.max.wait.ms", 20);
        for (int i = 0; i < more.length; i += 2) {
            settings.put((String) more[i], more[i + 1]);
        }
        settings.values().removeIf(Objects::isNull);
        return settings;
    }

    Consumer<String, String> open(Map<String, Object> settings) {
        return open(settings, new StringDeserializer(), new StringDeserializer());
    }

    <K, V> Consumer<K, V> open(Map<String, Object> settings, Deserializer<K> keys, Deserializer<V> values) {
        return this == PENSTOCK
                ? new PenstockConsumer<>(settings, keys, values)
                : new KafkaConsumer<>(settings, keys, values);
    }

    /** Polls until the condition holds, and returns what came meanwhile. */
    static <K, V> List<ConsumerRecord<K, V>> pollUntil(
            Consumer<K, V> consumer, Predicate<List<ConsumerRecord<K, V>>> done) {
        List<ConsumerRecord<K, V>> records = new ArrayList<>();
        repeatUntil(() -> done.test(records), () -> consumer.poll(SHORT_POLL).forEach(records::add));
        return records;
    }

    static <K, V> List<V> pollValues(Consumer<K, V> consumer, int count) {
        return pollUntil(consumer, records -> records.size() >= count).stream()
                .map(ConsumerRecord::value)
                .toList();
    }

    /** Polls until a poll throws, and returns what it threw. */
    static Throwable pollFailure(Consumer<?, ?> consumer) {
        return catchThrowable(() -> pollUntil(consumer, records -> false));
    }

    static void repeatUntil(BooleanSupplier done, Runnable step) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("Still waiting after " + PATIENCE);
            }
            step.run();
        }
    }

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    /** The only partition of a new topic that holds the numbers below the count. */
    static TopicPartition partitionOf(int count) {
        TopicPartition partition = new TopicPartition(KafkaCluster.shared().createTopic(1), 0);
        KafkaCluster.shared().sendNumbers(partition, 0, count);
        return partition;
    }
}
