package io.penstock.internal.dispatch.history;

import io.penstock.testkit.KafkaCluster;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Asks Kafka's own consumer what a partition holds, so that the checks do not rest on what the members saw. */
final class CommittedLog {

    private CommittedLog() {}

    /** By offset, with {@link PartitionHistory#NO_RECORD} where nothing may be delivered. */
    static int[] keys(KafkaCluster kafka, TopicPartition partition) {
        int[] keys = new int[(int) kafka.endOffset(partition)];
        Arrays.fill(keys, PartitionHistory.NO_RECORD);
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
            while (consumer.position(partition) < keys.length) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> keys[(int) record.offset()] =
                                ByteBuffer.wrap(record.key()).getInt());
            }
        }
        return keys;
    }
}
