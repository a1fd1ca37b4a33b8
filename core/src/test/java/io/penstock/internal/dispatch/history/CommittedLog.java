package io.penstock.internal.dispatch.history;

import io.penstock.testkit.KafkaClients;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Asks Kafka's own consumer what a {@code read_committed} reader sees, so that the checks do not rest on what the
 * members saw. Each method waits for the transactions that are still open.
 */
final class CommittedLog {

    private CommittedLog() {}

    /** By offset, with {@link PartitionHistory#NO_RECORD} where nothing may be delivered. */
    static int[] keys(KafkaClients kafka, TopicPartition partition) {
        int[] keys = new int[(int) kafka.endOffset(partition)];
        Arrays.fill(keys, PartitionHistory.NO_RECORD);
        read(
                kafka,
                partition,
                record -> keys[(int) record.offset()] =
                        ByteBuffer.wrap(record.key()).getInt());
        return keys;
    }

    /** By the partition of the record that caused them. */
    static Map<Integer, List<ResultRecord>> results(KafkaClients kafka, List<TopicPartition> output) {
        Map<Integer, List<ResultRecord>> results = new HashMap<>();
        for (TopicPartition partition : output) {
            read(kafka, partition, record -> {
                ResultRecord result = ResultRecord.decode(record.value());
                results.computeIfAbsent(result.partition(), number -> new ArrayList<>())
                        .add(result);
            });
        }
        return results;
    }

    /** Original offsets by original partition. */
    static Map<Integer, List<Integer>> deadLetters(KafkaClients kafka, TopicPartition partition) {
        Map<Integer, List<Integer>> letters = new HashMap<>();
        read(
                kafka,
                partition,
                letter -> letters.computeIfAbsent(
                                header(letter, "kafka_dlt-original-partition").getInt(), number -> new ArrayList<>())
                        .add((int) header(letter, "kafka_dlt-original-offset").getLong()));
        return letters;
    }

    private static ByteBuffer header(ConsumerRecord<byte[], byte[]> letter, String name) {
        return ByteBuffer.wrap(letter.headers().lastHeader(name).value());
    }

    private static void read(
            KafkaClients kafka, TopicPartition partition, Consumer<ConsumerRecord<byte[], byte[]>> reader) {
        long end = kafka.endOffset(partition);
        Map<String, Object> config = Map.of(
                "bootstrap.servers",
                kafka.bootstrapServers(),
                "auto.offset.reset",
                "earliest",
                "isolation.level",
                "read_committed",
                "fetch.max.wait.ms",
                10);
        try (KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            while (consumer.position(partition) < end) {
                consumer.poll(Duration.ofMillis(100)).forEach(reader);
            }
        }
    }
}
