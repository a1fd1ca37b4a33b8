package io.penstock.client;

import static io.penstock.client.Client.PATIENCE;
import static io.penstock.client.Client.numbers;
import static io.penstock.client.Client.partitionOf;
import static io.penstock.client.Client.pollFailure;
import static io.penstock.client.Client.pollUntil;
import static io.penstock.client.Client.pollValues;
import static io.penstock.client.Client.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaCluster;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Polling, positions and threads, on partitions assigned by hand. */
@ParameterizedClass
@EnumSource
class PollingTest {

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final Client client;

    PollingTest(Client client) {
        this.client = client;
    }

    @Test
    void returnsAtMostMaxPollRecordsAndKeepsThePositionBehindThem() {
        TopicPartition partition = partitionOf(100);
        try (var consumer = client.open(settings("max.poll.records", 7, "group.id", null))) {
            consumer.assign(List.of(partition));
            List<String> values = new ArrayList<>();
            while (values.size() < 100) {
                ConsumerRecords<String, String> records = consumer.poll(PATIENCE);
                records.forEach(record -> values.add(record.value()));
                assertThat(records.count()).isBetween(1, 7);
                assertThat(consumer.position(partition)).isEqualTo(values.size());
                assertThat(records.nextOffsets().get(partition).offset()).isEqualTo(values.size());
                assertThat(consumer.currentLag(partition)).hasValue(100 - values.size());
            }
            assertThat(values).isEqualTo(numbers(0, 100));
        }
    }

    @Test
    void looksUpPositionsOnlyWhenTheyAreNeeded() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = client.open(settings())) {
            consumer.assign(List.of(partition));
            consumer.endOffsets(List.of(partition));
            consumer.commitSync();
            assertThat(consumer.committed(Set.of(partition))).containsEntry(partition, null);
            consumer.commitSync(Map.of(partition, new OffsetAndMetadata(4)));
            assertThat(consumer.position(partition)).isEqualTo(4);

            consumer.seekToEnd(List.of());
            kafka.sendNumbers(partition, 10, 15);
            assertThat(consumer.position(partition)).isEqualTo(15);
        }
    }

    @Test
    void aPausedPartitionGoesOnInTheMiddleOfItsBatch() {
        TopicPartition paused = partitionOf(20);
        TopicPartition other = partitionOf(0);
        try (var consumer = client.open(settings("max.poll.records", 1))) {
            consumer.assign(List.of(paused, other));
            assertThat(pollValues(consumer, 3)).isEqualTo(numbers(0, 3));
            consumer.pause(List.of(paused));
            kafka.sendNumbers(other, 100, 110);
            assertThat(pollValues(consumer, 10)).isEqualTo(numbers(100, 110));
            consumer.resume(List.of(paused));
            assertThat(pollValues(consumer, 17)).isEqualTo(numbers(3, 20));
        }
    }

    @Test
    void aRecordLargerThanEveryLimitStillArrives() {
        TopicPartition partition = partitionOf(1);
        String large = "x".repeat(900_000);
        kafka.send(partition.topic(), null, large);
        kafka.sendNumbers(partition, 2, 3);
        try (var consumer =
                client.open(settings("fetch.max.bytes", 1_000, PenstockConsumer.MAX_BUFFERED_BYTES_CONFIG, 64 << 10))) {
            consumer.assign(List.of(partition));
            assertThat(pollValues(consumer, 3)).containsExactly("0", large, "2");
        }
    }

    @Test
    void findsTheLagOfAPartitionThatWasNeverFetched() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = client.open(settings())) {
            consumer.assign(List.of(partition));
            consumer.pause(List.of(partition));
            consumer.seek(partition, 3);
            assertThat(pollUntil(
                            consumer, records -> consumer.currentLag(partition).isPresent()))
                    .isEmpty();
            assertThat(consumer.currentLag(partition)).hasValue(7);
        }
    }

    @Test
    void staysOnARecordThatCannotBeDeserializedUntilToldToSeekPastIt() {
        TopicPartition partition = partitionOf(10);
        Deserializer<String> picky = (topic, bytes) -> {
            if (bytes[0] == '5') {
                throw new IllegalArgumentException("five");
            }
            return new String(bytes, StandardCharsets.UTF_8);
        };
        try (var consumer = client.open(settings(), new StringDeserializer(), picky)) {
            consumer.assign(List.of(partition));
            assertThat(pollValues(consumer, 5)).isEqualTo(numbers(0, 5));
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThat(pollFailure(consumer)).isInstanceOfSatisfying(RecordDeserializationException.class, e -> {
                    assertThat(e.topicPartition()).isEqualTo(partition);
                    assertThat(e.offset()).isEqualTo(5);
                    assertThat(e.origin())
                            .isEqualTo(RecordDeserializationException.DeserializationExceptionOrigin.VALUE);
                    assertThat(e.keyBuffer()).isEqualTo(ByteBuffer.wrap(new byte[] {'5'}));
                    assertThat(e).hasRootCauseMessage("five");
                });
                assertThat(consumer.position(partition)).isEqualTo(5);
            }
            consumer.seek(partition, 6);
            assertThat(pollValues(consumer, 4)).isEqualTo(numbers(6, 10));
        }
    }

    @Test
    void buffersThatADeserializerKeepsAreNotOverwritten() {
        TopicPartition partition = partitionOf(30_000);
        try (var consumer = client.open(settings(), new ByteArrayDeserializer(), new ByteBufferDeserializer())) {
            consumer.assign(List.of(partition));
            var records = pollUntil(consumer, all -> all.size() == 30_000);
            assertThat(records.stream()
                            .map(record -> StandardCharsets.UTF_8
                                    .decode(record.value())
                                    .toString())
                            .toList())
                    .isEqualTo(records.stream()
                            .map(record -> new String(record.key(), StandardCharsets.UTF_8))
                            .toList())
                    .isEqualTo(numbers(0, 30_000));
        }
    }

    @Test
    void withoutAResetPolicyMissingAndOutOfRangeOffsetsAreThrownUntilASeek() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = client.open(settings("auto.offset.reset", "none"))) {
            consumer.assign(List.of(partition));
            assertThat(pollFailure(consumer))
                    .isInstanceOfSatisfying(
                            NoOffsetForPartitionException.class,
                            e -> assertThat(e.partitions()).containsExactly(partition));
            assertThatThrownBy(() -> consumer.position(partition)).isInstanceOf(NoOffsetForPartitionException.class);

            consumer.seek(partition, 99);
            assertThat(pollFailure(consumer))
                    .isInstanceOfSatisfying(
                            OffsetOutOfRangeException.class,
                            e -> assertThat(e.offsetOutOfRangePartitions()).isEqualTo(Map.of(partition, 99L)));
            assertThat(consumer.position(partition)).isEqualTo(99);

            consumer.seek(partition, 8);
            assertThat(pollValues(consumer, 2)).isEqualTo(numbers(8, 10));
        }
    }

    @Test
    void aWakeupAbortsTheNextBlockingCallOnceAndLosesNothing() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = client.open(settings("max.poll.records", 1))) {
            consumer.assign(List.of(partition));
            assertThat(pollValues(consumer, 1)).containsExactly("0");
            consumer.wakeup();
            consumer.wakeup();
            assertThatThrownBy(() -> consumer.poll(PATIENCE)).isInstanceOf(WakeupException.class);
            consumer.wakeup();
            assertThatThrownBy(consumer::commitSync).isInstanceOf(WakeupException.class);
            assertThat(pollValues(consumer, 9)).isEqualTo(numbers(1, 10));
            consumer.wakeup();
        }
    }

    @Test
    void aSecondThreadIsRefusedButMayWakeTheFirst() {
        TopicPartition partition = partitionOf(0);
        try (var consumer = client.open(settings())) {
            consumer.assign(List.of(partition));
            CompletableFuture<Throwable> outcome = new CompletableFuture<>();
            new Thread(() -> {
                        Throwable thrown;
                        do {
                            // It is this thread's turn to be refused when it comes during the other's probe.
                            thrown = catchThrowable(() -> consumer.poll(Duration.ofMillis(Long.MAX_VALUE)));
                        } while (thrown instanceof ConcurrentModificationException);
                        outcome.complete(thrown);
                    })
                    .start();
            await().atMost(PATIENCE)
                    .until(() -> catchThrowable(consumer::assignment) instanceof ConcurrentModificationException);
            assertThat(consumer.metrics()).isNotEmpty();

            consumer.wakeup();
            assertThat(outcome.join()).isInstanceOf(WakeupException.class);
            assertThat(consumer.assignment()).containsExactly(partition);
        }
    }

    @Test
    void anInterruptEndsAPollAndStaysSet() {
        TopicPartition partition = partitionOf(0);
        try (var consumer = client.open(settings())) {
            consumer.assign(List.of(partition));
            Thread.currentThread().interrupt();
            Throwable thrown = catchThrowable(() -> consumer.poll(PATIENCE));
            assertThat(Thread.interrupted()).isTrue();
            assertThat(thrown).isInstanceOf(InterruptException.class);
        }
    }

    @Test
    void aRecreatedAssignmentStartsFromTheCommittedOffset() {
        TopicPartition partition = partitionOf(10);
        TopicPartition other = partitionOf(0);
        try (var consumer = client.open(settings("max.poll.records", 1))) {
            consumer.assign(List.of(partition));
            pollValues(consumer, 2);
            consumer.commitSync();
            pollValues(consumer, 3);
            consumer.assign(List.of(other));
            consumer.assign(List.of(partition));
            assertThat(pollValues(consumer, 8)).isEqualTo(numbers(2, 10));
        }
    }
}
