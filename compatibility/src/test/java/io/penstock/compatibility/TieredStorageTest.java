package io.penstock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.client.PenstockConsumer;
import io.penstock.testkit.KafkaClients;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Before Kafka 3.8, a fetch's wait is the deadline of its read from tiered storage. The broker takes half a minute to drop
 * its local segments, and Spring plays no part, so this runs under one Boot release only.
 */
@EnabledIfSystemProperty(named = "expected.boot", matches = "4\\.2\\..*")
class TieredStorageTest {

    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int RECORDS_PER_PARTITION = 3_000;

    private static KafkaClients kafka;
    private static List<TopicPartition> quick;
    private static List<TopicPartition> slow;

    @BeforeAll
    static void fillTheStore() throws IOException {
        kafka = BrokerRelease.KAFKA_3_7_TIERED.kafka();
        quick = fill("reads-take-60", 8);
        slow = fill("reads-take-700", 1);
    }

    @Test
    void readsMorePartitionsThanFitOneResponse() {
        readAll(quick);
    }

    @Test
    void readsFromAStoreThatIsSlowerThanTheLongPoll() {
        readAll(slow);
    }

    private static List<TopicPartition> fill(String topic, int count) {
        kafka.createTopic(new NewTopic(topic, count, (short) 1)
                .configs(Map.of(
                        "remote.storage.enable", "true", "segment.bytes", "1048576", "local.retention.bytes", "1")));
        byte[] value = new byte[1024];
        kafka.sendAll(IntStream.range(0, count * RECORDS_PER_PARTITION)
                .mapToObj(i -> new ProducerRecord<byte[], byte[]>(topic, i % count, null, value))
                .toList());
        return IntStream.range(0, count)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .toList();
    }

    private static void readAll(List<TopicPartition> partitions) {
        Map<TopicPartition, OffsetSpec> firstLocal =
                partitions.stream().collect(Collectors.toMap(each -> each, each -> OffsetSpec.earliestLocal()));
        await().atMost(PATIENCE)
                .until(() -> kafka.admin().listOffsets(firstLocal).all().get().values().stream()
                        .allMatch(local -> local.offset() > RECORDS_PER_PARTITION / 2));

        Map<TopicPartition, List<Long>> offsets = new HashMap<>();
        partitions.forEach(partition -> offsets.put(partition, new ArrayList<>()));
        Map<String, Object> settings =
                Map.of("bootstrap.servers", kafka.bootstrapServers(), "auto.offset.reset", "earliest");
        try (Consumer<byte[], byte[]> consumer =
                new PenstockConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            await().atMost(PATIENCE)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(100))
                                .forEach(record -> offsets.get(partitions.get(record.partition()))
                                        .add(record.offset()));
                        return offsets.values().stream().allMatch(read -> read.size() >= RECORDS_PER_PARTITION);
                    });
        }
        assertThat(offsets.values())
                .containsOnly(LongStream.range(0, RECORDS_PER_PARTITION).boxed().toList());
    }
}
