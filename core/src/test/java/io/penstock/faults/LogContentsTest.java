package io.penstock.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Logs and responses whose shape has tripped other clients. */
class LogContentsTest extends ProxyFixture {
    private static final String COMMITTED_ONLY = "isolation.level=read_committed";

    @Test
    void movesPastABatchWhoseSurvivorsAllLieBeforeThePosition() {
        TopicPartition partition = newPartition(
                Map.of("cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0.01"));
        try (Producer<byte[], byte[]> producer = KAFKA.newProducer(Map.of("linger.ms", 60_000))) {
            List.of("a", "b", "c").forEach(key -> producer.send(record(partition, key)));
        }
        KAFKA.send(partition.topic(), "b", "b again");
        KAFKA.send(partition.topic(), "c", "c again");
        await().atMost(PATIENCE).until(() -> {
            KAFKA.send(partition.topic(), "rolls the segment", "");
            try (Reader all = reader().assign(partition)) {
                pollUntil(() -> all.records.size() >= 2);
                return all.offsets().get(1) == 3;
            }
        });

        Reader reader = reader("max.partition.fetch.bytes=1").assign(partition);
        reader.consumer.seek(partition, 1);

        pollUntil(() -> reader.records.size() >= 2);
        assertThat(reader.values()).startsWith("b again", "c again");
        assertThat(reader.errors).isEmpty();
    }

    @Test
    void fetchesAgainABatchThatWasCutAtAnyHeaderByte() throws IOException {
        TopicPartition partition = newPartition(Map.of());
        List<String> values =
                Stream.of("a", "b", "c").map(letter -> letter.repeat(1000)).toList();
        for (String value : values) {
            HandMadeBatches.produce(KAFKA, partition, HandMadeBatches.plain(2, List.of(value)));
        }
        int batchSize = HandMadeBatches.plain(2, values.subList(0, 1)).sizeInBytes();
        Set<Integer> fragments = ConcurrentHashMap.newKeySet();
        rewriteFetched(
                proxy.on(FETCH), fetched -> fragments.add(fetched.records().sizeInBytes() % batchSize));

        for (int cut = 1; cut <= HandMadeBatches.HEADER_SIZE + 1; cut++) {
            try (Reader reader = reader(
                    "auto.offset.reset=latest",
                    "fetch.max.wait.ms=5",
                    "max.partition.fetch.bytes=" + (batchSize + cut))) {
                reader.assign(partition).consumer.seek(partition, 0);
                pollUntil(() -> reader.records.size() >= values.size() || !reader.errors.isEmpty());

                assertThat(reader.errors).isEmpty();
                assertThat(reader.values()).isEqualTo(values);
                assertThat(fragments).contains(cut);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void hidesAbortedRecordsUnderEveryCodec(String codec) {
        TopicPartition partition = newPartition(Map.of());
        try (Producer<byte[], byte[]> producer = transactional(codec)) {
            transaction(producer, partition, numbers(100, 150), false);
            transaction(producer, partition, numbers(0, 50), true);
        }

        expectNumbers(reader(COMMITTED_ONLY).assign(partition), 0, 50);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void hidesAbortedRecordsFromEveryStartingOffset(boolean reverseAbortedList) {
        TopicPartition partition = newPartition(Map.of());
        try (Producer<byte[], byte[]> producer = transactional("none")) {
            for (int round = 0; round < 3; round++) {
                transaction(producer, partition, List.of("aborted", "aborted"), false);
                abortWithoutRecords(producer, partition);
                transaction(producer, partition, List.of("kept", "kept"), true);
            }
        }
        // Markers are written after the producer hears that its transaction has ended.
        await().atMost(PATIENCE).until(() -> KAFKA.endOffset(partition) == 12 + 9);
        long last = KAFKA.send(partition.topic(), null, "last").offset();
        Reader everything = reader().assign(partition);
        pollUntil(() -> everything.values().contains("last"));
        if (reverseAbortedList) {
            rewriteFetched(proxy.on(FETCH), fetched -> {
                if (fetched.abortedTransactions() != null) {
                    Collections.reverse(fetched.abortedTransactions());
                }
            });
        }

        Reader reader = reader(COMMITTED_ONLY, "fetch.max.wait.ms=5").assign(partition);
        for (long offset = 0; offset <= last; offset++) {
            long start = offset;
            reader.records.clear();
            reader.consumer.seek(partition, start);
            pollUntil(() -> reader.values().contains("last"));

            assertThat(reader.offsets())
                    .as("from offset %d", start)
                    .isEqualTo(everything.records.stream()
                            .filter(record ->
                                    record.offset() >= start && !record.value().equals("aborted"))
                            .map(ConsumerRecord::offset)
                            .toList());
        }
        assertThat(everything.values()).filteredOn("aborted"::equals).hasSize(6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "lz4"})
    void reportsTheBrokersTimeOnALogAppendTimeTopic(String codec) {
        TopicPartition partition = newPartition(Map.of("message.timestamp.type", "LogAppendTime"));
        List<Long> appendTimes = new CopyOnWriteArrayList<>();
        try (Producer<byte[], byte[]> producer =
                KAFKA.newProducer(Map.of("compression.type", codec, "linger.ms", 60_000))) {
            for (long time = 1000; time < 1003; time++) {
                producer.send(
                        new ProducerRecord<>(partition.topic(), 0, time, null, new byte[1]),
                        (written, error) -> appendTimes.add(written.timestamp()));
            }
        }

        Reader reader = reader().assign(partition);
        pollUntil(() -> reader.records.size() == 3);

        assertThat(appendTimes).allMatch(time -> time > 1003);
        assertThat(reader.records).map(ConsumerRecord::timestamp).isEqualTo(appendTimes);
        assertThat(reader.records).map(ConsumerRecord::timestampType).containsOnly(TimestampType.LOG_APPEND_TIME);
    }

    @Test
    void readsSnappyBothFramedInManyChunksAndRaw() throws IOException {
        TopicPartition partition = newPartition(Map.of());
        try (Producer<byte[], byte[]> producer =
                KAFKA.newProducer(Map.of("compression.type", "snappy", "batch.size", 900_000, "linger.ms", 60_000))) {
            numbers(0, 10_000).forEach(number -> producer.send(record(partition, number)));
        }
        HandMadeBatches.produce(KAFKA, partition, HandMadeBatches.rawSnappy(numbers(10_000, 20_000)));
        assertThat(KAFKA.endOffset(partition)).isEqualTo(20_000);

        expectNumbers(reader().assign(partition), 0, 20_000);
    }

    @Test
    void deliversWhatPrecedesADamagedBatchAndNeverSkipsIt() throws IOException {
        TopicPartition partition = newPartition(Map.of());
        HandMadeBatches.produce(KAFKA, partition, HandMadeBatches.plain(2, numbers(0, 5)));
        HandMadeBatches.produce(KAFKA, partition, HandMadeBatches.plain(2, numbers(5, 10)));
        Fault damage = rewriteFetched(proxy.on(FETCH), fetched -> {
            ByteBuffer bytes = ((MemoryRecords) fetched.records()).buffer();
            bytes.put(bytes.limit() - 2, (byte) 'x');
        });
        Reader reader = reader("auto.offset.reset=latest").assign(partition);
        reader.consumer.seek(partition, 0);

        pollUntil(() -> reader.errors.size() >= 3);

        assertThat(reader.errors.get(0)).hasMessageContaining(partition.toString());
        assertThat(reader.values()).isEqualTo(numbers(0, 5));
        assertThat(reader.consumer.position(partition)).isEqualTo(5);
        damage.close();
        reader.consumer.seek(partition, 5);
        expectRecovery(reader, 0, 10);
    }

    @Test
    void raisesWhenAResponseHasBytesButNoWholeBatch() {
        Fault cut = rewriteFetched(
                proxy.on(FETCH),
                fetched -> fetched.setRecords(MemoryRecords.readableRecords(
                        ((MemoryRecords) fetched.records()).buffer().limit(30))));
        Reader reader = reader().assign(HUNDRED);

        assertThat(firstError(reader)).hasMessageContaining(HUNDRED.toString());

        cut.close();
        expectRecovery(reader, 0, 100);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void namesAnOldMessageFormat(int magic) {
        rewriteFetched(proxy.on(FETCH), fetched -> fetched.setRecords(HandMadeBatches.plain(magic, numbers(0, 3))));
        Reader reader = reader().assign(HUNDRED);

        assertThat(firstError(reader)).hasMessageContainingAll("format", HUNDRED.toString());
        assertThat(reader.consumer.position(HUNDRED)).isZero();
    }

    private static Producer<byte[], byte[]> transactional(String codec) {
        Producer<byte[], byte[]> producer =
                KAFKA.newProducer(Map.of("compression.type", codec, "transactional.id", KafkaCluster.uniqueName("tx")));
        producer.initTransactions();
        return producer;
    }

    private static void transaction(
            Producer<byte[], byte[]> producer, TopicPartition partition, List<String> values, boolean commit) {
        producer.beginTransaction();
        values.forEach(value -> producer.send(record(partition, value)));
        producer.flush();
        if (commit) {
            producer.commitTransaction();
        } else {
            producer.abortTransaction();
        }
    }

    /** Leaves a marker that no entry of the aborted list belongs to: the partition joins, and refuses the record. */
    private static void abortWithoutRecords(Producer<byte[], byte[]> producer, TopicPartition partition) {
        long farFuture = System.currentTimeMillis() + Duration.ofDays(365).toMillis();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(partition.topic(), 0, farFuture, null, new byte[1]));
        producer.flush();
        producer.abortTransaction();
    }

    private static ProducerRecord<byte[], byte[]> record(TopicPartition partition, String text) {
        return new ProducerRecord<>(partition.topic(), text.getBytes(UTF_8), text.getBytes(UTF_8));
    }
}
