package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeliveryTest extends ListenerFixture {

    @ParameterizedTest
    @CsvSource({
        "OWN_THREAD, 1048576",
        "OWN_THREAD, 3000",
        "POOL_BY_KEY, 1048576",
        "POOL_BY_KEY, 3000",
        "POOL_BY_PARTITION, 3000"
    })
    void deliversEveryCompressionOnceAndInKeyOrder(Mode mode, int fetchBytes) {
        createTopic(3);
        for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
            try (Producer<byte[], byte[]> producer =
                    kafka.newProducer(Map.of("compression.type", codec, "batch.size", 2000))) {
                IntStream.range(0, 2000).forEach(i -> producer.send(record(null, "key" + i % 37, codec + i)));
            }
        }

        ListenerRuntime listener =
                start(settings(mode).properties(Map.of("max.partition.fetch.bytes", fetchBytes)), recording());
        catchUp(listener);

        assertOnceAndInKeyOrder(10_000);
        assertThat(handled.stream().map(Seen::value).distinct().count()).isEqualTo(10_000);
        assertThat(listener.count(Tally.SUCCEEDED)).isEqualTo(10_000);
        assertThat(committed(0) + committed(1) + committed(2)).isEqualTo(10_000);
    }

    @BothModels
    void severalConsumersShareThePartitions(Mode mode) {
        createTopic(4);
        IntStream.range(0, 4).forEach(partition -> send(partition, 0, 500, i -> "key" + i % 7));

        ListenerRuntime listener = start(settings(mode).consumers(2), recording());
        eventually()
                .until(() -> listener.status().partitions().stream()
                                .map(ListenerStatus.Partition::clientId)
                                .distinct()
                                .count()
                        == 2);
        catchUp(listener);

        assertOnceAndInKeyOrder(2000);
    }

    @Test
    void consumersSplitPartitionsThatAreAssignedByHand() {
        createTopic(3);
        IntStream.range(0, 3).forEach(partition -> send(partition, 0, 10));
        Subscription two = Subscription.manual(List.of(partition(0), partition(2)));

        catchUp(start(
                Mode.OWN_THREAD.settings(kafka.bootstrapServers(), group, two).consumers(5), recording()));

        assertOnceAndInKeyOrder(20);
        assertThat(kafka.committed(group)).containsOnlyKeys(partition(0), partition(2));
    }

    @Test
    void equalKeyBytesWaitForEachOtherAndNullKeysForNobody() {
        createTopic(1);
        List<String> keys = Arrays.asList("a", null, "a", null, "", "", "b");
        send(0, 0, keys.size(), keys::get);

        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY), each(seen -> {
            if (Set.of(0L, 1L, 4L).contains(seen.offset())) {
                gate.await();
            }
        }));
        eventually().untilAsserted(() -> assertThat(handledOffsets()).containsExactlyInAnyOrder(3L, 6L));
        gate.countDown();
        catchUp(listener);

        assertThat(handledOffsets())
                .containsSubsequence(0L, 2L)
                .containsSubsequence(4L, 5L)
                .hasSize(7);
    }

    @Test
    void aSlowCallDoesNotHoldUpOtherKeysOfItsRun() {
        createTopic(1);
        send(0, 0, 20_000);

        start(settings(Mode.POOL_BY_KEY), each(seen -> {
            if (seen.offset() > 15_000 && seen.offset() % 500 == 0) {
                gate.await();
            }
        }));

        awaitHandled(20_000 - 9);
        awaitCommitted(0, 15_500);
    }

    @Test
    void finishedWorkIsCommittedWhileTheConsumerThreadIsBlocked() {
        createTopic(1);
        send(0, 0, 5000);

        ListenerRuntime listener = start(settings(Mode.OWN_THREAD), each(seen -> {
            if (seen.offset() == 4321) {
                gate.await();
            }
        }));

        awaitCommitted(0, 4321);
        assertThat(listener.count(Tally.SUCCEEDED)).isEqualTo(4321);
    }

    @BothModels
    void batchesKeepOffsetOrderAndShareNoKey(Mode mode) {
        createTopic(2);
        IntStream.range(0, 2).forEach(partition -> send(partition, 0, 3000, i -> "key" + (i * i) % 401));
        Set<String> running = ConcurrentHashMap.newKeySet();
        Queue<String> faults = new ConcurrentLinkedQueue<>();
        AtomicInteger largest = new AtomicInteger();

        catchUp(start(settings(mode).batchMaxSize(50), batches(batch -> {
            largest.accumulateAndGet(batch.size(), Math::max);
            Set<String> keys =
                    batch.stream().map(seen -> seen.partition() + seen.key()).collect(Collectors.toSet());
            keys.stream().filter(key -> !running.add(key)).forEach(faults::add);
            Map<Integer, Long> last = new HashMap<>();
            batch.stream()
                    .filter(seen ->
                            Objects.requireNonNullElse(last.put(seen.partition(), seen.offset()), -1L) > seen.offset())
                    .forEach(seen -> faults.add(seen.toString()));
            Thread.sleep(1);
            running.removeAll(keys);
        })));

        assertThat(faults).isEmpty();
        assertThat(largest).hasValue(50);
        assertOnceAndInKeyOrder(6000);
    }

    @BothModels
    void aBatchWaitsUntilItIsFull(Mode mode) {
        createTopic(2);
        Queue<Integer> sizes = new ConcurrentLinkedQueue<>();
        ListenerRuntime listener = start(
                settings(mode).batchMaxSize(10).batchMaxWait(Duration.ofHours(1)),
                batches(batch -> sizes.add(batch.size())));

        send(0, 0, 4);
        eventually().until(() -> listener.status().unfinishedRecords() == 4);
        send(1, 0, 6);
        catchUp(listener);

        assertThat(sizes).containsExactly(10);
    }

    @BothModels
    void aBatchThatStaysSmallGoesAfterItsWait(Mode mode) {
        createTopic(1);
        send(0, 0, 3);

        catchUp(start(settings(mode).batchMaxWait(Duration.ofMillis(100)), batches(batch -> {})));

        assertOnceAndInKeyOrder(3);
    }

    @BothModels
    void commitPassesGapsAndAbortedTransactions(Mode mode) {
        createTopic(2);
        try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of("transactional.id", group))) {
            producer.initTransactions();
            for (int i = 0; i < 4; i++) {
                producer.beginTransaction();
                producer.send(record(0, "key" + i, "kept"));
                producer.commitTransaction();
            }
            producer.beginTransaction();
            producer.send(record(0, "key", "aborted"));
            producer.send(record(1, "key", "aborted"));
            producer.flush();
            producer.abortTransaction();
        }

        start(settings(mode), recording());

        awaitCommitted(0, 10);
        awaitCommitted(1, 2);
        assertThat(handledOffsets()).containsExactlyInAnyOrder(0L, 2L, 4L, 6L);
    }

    @BothModels
    void aResetPositionIsCommittedWithoutAnyRecord(Mode mode) {
        createTopic(1);
        send(0, 0, 7);

        start(
                settings(mode).commitInterval(Duration.ofHours(1)).properties(Map.of("auto.offset.reset", "latest")),
                recording());

        awaitCommitted(0, 7);
        assertThat(handled).isEmpty();
    }

    @Test
    void recordsReadBeforeAResetAreStillFinished() throws Exception {
        createTopic(1);
        send(0, 0, 10);
        try (KafkaProxy proxy = kafka.proxy()) {
            ListenerRuntime listener = start(
                    settings(Mode.POOL_BY_KEY).properties(Map.of("bootstrap.servers", proxy.bootstrapServers())),
                    failing(seen -> seen.offset() == 3 && gate.getCount() > 0));
            awaitHandled(9);
            proxy.setReachable(false);
            proxy.cutConnections();
            send(0, 10, 30);
            kafka.admin()
                    .deleteRecords(Map.of(partition(0), RecordsToDelete.beforeOffset(25)))
                    .all()
                    .get();
            proxy.setReachable(true);

            awaitHandled(14);
            assertThat(listener.count(Tally.EXPIRED)).isEqualTo(15);
            awaitCommitted(0, 3);
            gate.countDown();
            awaitCommitted(0, 30);
            assertOnceAndInKeyOrder(15);
            listener.stop().join();
        }
    }

    @BothModels
    void filteredRecordsAreFinishedAndCountedApart(Mode mode) {
        createTopic(1);
        send(0, 0, 30);

        ListenerRuntime listener = start(settings(mode), call -> {
            if (call.info(0).offset() % 3 == 0) {
                call.filtered(0);
            }
            return null;
        });
        catchUp(listener);

        assertThat(listener.count(Tally.FILTERED)).isEqualTo(10);
        assertThat(listener.count(Tally.SUCCEEDED)).isEqualTo(20);
    }
}
