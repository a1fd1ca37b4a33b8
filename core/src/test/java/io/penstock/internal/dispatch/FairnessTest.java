package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.SeekTarget;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** No partition waits for memory that others hold and are not using soon. */
class FairnessTest extends ListenerFixture {

    private static final long BUDGET = 8 << 20;

    /** One batch for each partition. */
    private void sendBatches(int from, int to, int records, int bytes) {
        sendBatches(from, to, records, bytes, i -> "key");
    }

    private void sendBatches(int from, int to, int records, int bytes, IntFunction<String> key) {
        Map<String, Object> config = Map.of(
                "compression.type", "zstd", "batch.size", 1 << 22, "linger.ms", 60_000, "max.request.size", 1 << 24);
        try (Producer<byte[], byte[]> producer = kafka.newProducer(config)) {
            for (int partition = from; partition < to; partition++) {
                for (int i = 0; i < records; i++) {
                    producer.send(
                            new ProducerRecord<>(topic, partition, key.apply(i).getBytes(UTF_8), new byte[bytes]));
                }
                producer.flush();
            }
        }
    }

    @Test
    void everyPartitionIsServedThoughTheBudgetHoldsOnlyAFewOfTheirBatches() {
        createTopic(25);
        sendBatches(0, 24, 1000, 1000);
        Set<Integer> served = ConcurrentHashMap.newKeySet();
        LongAdder done = new LongAdder();
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY).workers(64).maxBufferedBytes(BUDGET), call -> {
            served.add(call.partition(0).partition());
            // At this pace one batch lasts longer than the test waits.
            gate.await(100, TimeUnit.MILLISECONDS);
            done.increment();
            return null;
        });

        eventually().until(() -> served.size() == 24);
        send(24, 0, 1);
        awaitCommitted(24, 1);
        gate.countDown();
        catchUp(listener);

        assertThat(done.sum()).isEqualTo(24_001);
    }

    @Test
    void partitionsThatMoveSlowlyDoNotKeepTheFetchBudgetFromTheOthers() {
        createTopic(16);
        // Uncompressed, a few batches fill the engine's half of the budget too.
        try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of("batch.size", 900_000, "linger.ms", 1000))) {
            IntStream.range(0, 16 * 12_000).forEach(i -> producer.send(record(i / 12_000, "key", "x".repeat(200))));
        }
        Set<Integer> served = ConcurrentHashMap.newKeySet();
        start(settings(Mode.POOL_BY_KEY).workers(64).maxBufferedBytes(BUDGET), call -> {
            served.add(call.partition(0).partition());
            gate.await(20, TimeUnit.MILLISECONDS);
            return null;
        });

        eventually().until(() -> served.size() == 16);
    }

    @Test
    void callsThatOverlapDoNotKeepABatchInMemoryWhileOtherPartitionsWait() {
        createTopic(8);
        sendBatches(0, 8, 1000, 1500, i -> "key" + i);
        Set<Integer> served = ConcurrentHashMap.newKeySet();
        start(settings(Mode.POOL_BY_KEY).maxBufferedBytes(BUDGET).stallTimeout(Duration.ofSeconds(4)), call -> {
            served.add(call.partition(0).partition());
            gate.await(1, TimeUnit.SECONDS);
            return null;
        });

        eventually().until(() -> served.size() == 8);
    }

    @BothModels
    void aHealthyPartitionGoesOnBesideFailingRecordsThatFillTheBudget(Mode mode) {
        createTopic(4);
        createDeadLetterTopic();
        sendBatches(0, 3, 1, 1_500_000);
        Set<Integer> failed = ConcurrentHashMap.newKeySet();
        ListenerRuntime listener = start(settings(mode).maxBufferedBytes(BUDGET), call -> {
            if (call.partition(0).partition() < 3 && gate.getCount() > 0) {
                failed.add(call.partition(0).partition());
                throw new IOException();
            }
            return null;
        });
        eventually().until(() -> failed.size() == 3);

        send(3, 0, 10);
        awaitCommitted(3, 10);

        // Their bytes may have left memory, and are read again for whoever needs them.
        listener.pause(List.of(partition(0), partition(1), partition(2)));
        listener.deadLetter(partition(0), 0).join();
        send(3, 10, 20);
        awaitCommitted(3, 20);
        gate.countDown();
        listener.resume();
        catchUp(listener);
        assertThat(deadLetters()).extracting(letter -> letter.value().length).containsExactly(1_500_000);
    }

    @Test
    void aPartitionThatBlockedCallsLeaveNoRoomForIsAStall() {
        createTopic(4);
        sendBatches(0, 3, 1, 1_500_000);
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY).maxBufferedBytes(BUDGET).stallTimeout(Duration.ofMillis(300)),
                each(seen -> gate.await()));
        eventually().until(() -> listener.status().busyWorkers() == 3);

        send(3, 0, 1);

        eventually()
                .untilAsserted(() -> assertThat(listener.status().partitions().get(3))
                        .satisfies(starved -> {
                            assertThat(starved.stalled()).isTrue();
                            assertThat(starved.oldest().lastError().message()).contains("max-buffered-bytes");
                        }));
    }

    @Test
    void seeksTakeEffectWhileFailingPartitionsKeepGivingRecordsBack() {
        createTopic(12);
        sendBatches(0, 12, 100, 10_000);
        Set<String> tried = ConcurrentHashMap.newKeySet();
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY)
                        .maxBufferedBytes(BUDGET)
                        .breaker(new DispatchSettings.Breaker(false, 5, Duration.ofMinutes(1), List.of())),
                call -> {
                    tried.add(call.info(0).toString());
                    throw new IOException();
                });
        listener.awaitAssigned(PATIENCE).join();

        for (long target = 1; target <= 10; target++) {
            SeekTarget to = SeekTarget.offset(target);
            IntStream.range(0, 12)
                    .mapToObj(number -> listener.seek(partition(number), to))
                    .toList()
                    .forEach(CompletableFuture::join);
            List<String> expected = IntStream.range(0, 12)
                    .mapToObj(number -> partition(number) + "@" + ((SeekTarget.Offset) to).offset())
                    .toList();
            eventually().until(() -> tried.containsAll(expected));
        }
    }

    @Tag("long")
    @Test
    void workersEndWhenTheyHaveRested() {
        createTopic(1);
        send(0, 0, 8);
        Set<Thread> workers = ConcurrentHashMap.newKeySet();
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY), each(seen -> workers.add(Thread.currentThread())));
        catchUp(listener);

        eventually().until(() -> workers.stream().noneMatch(Thread::isAlive));
        send(0, 8, 9);

        awaitHandled(9);
    }
}
