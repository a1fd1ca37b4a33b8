package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** What a listener has published, as a reader that sees only committed records gets it. */
public final class Published {

    private Published() {}

    /** Every record that the topic holds now, partition by partition. */
    public static List<ConsumerRecord<byte[], byte[]>> in(KafkaCluster kafka, String topic) {
        Map<String, Object> keys = Map.of(
                "bootstrap.servers",
                kafka.bootstrapServers(),
                "isolation.level",
                "read_committed",
                "fetch.max.wait.ms",
                10);
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        try (var reader = new KafkaConsumer<>(keys, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            for (int number = 0; number < kafka.describe(topic).partitions().size(); number++) {
                TopicPartition partition = new TopicPartition(topic, number);
                long end = kafka.endOffset(partition);
                reader.assign(List.of(partition));
                reader.seek(partition, 0);
                Running.eventually().pollInSameThread().until(() -> {
                    reader.poll(Duration.ofMillis(20)).forEach(records::add);
                    return reader.position(partition) >= end;
                });
            }
        }
        return records;
    }

    /** The same, each as {@code key=value}. */
    static List<String> pairs(KafkaCluster kafka, String topic) {
        return in(kafka, topic).stream()
                .map(record -> text(record.key()) + "=" + text(record.value()))
                .toList();
    }

    static String text(byte[] bytes) {
        return bytes == null ? "null" : new String(bytes, UTF_8);
    }
}
