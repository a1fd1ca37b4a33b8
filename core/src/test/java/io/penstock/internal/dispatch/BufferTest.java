package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BufferTest extends ListenerFixture {

    private static final long BUDGET = 4 << 20;

    private void sendZeros(int partitions, int records, int size, int batchBytes, IntFunction<String> key) {
        try (Producer<byte[], byte[]> producer =
                kafka.newProducer(Map.of("compression.type", "zstd", "batch.size", 1 << 20, "linger.ms", 60_000))) {
            byte[] value = new byte[size];
            for (int partition = 0; partition < partitions; partition++) {
                for (int i = 0; i < records; i++) {
                    producer.send(
                            new ProducerRecord<>(topic, partition, key.apply(i).getBytes(UTF_8), value));
                    if ((i + 1) % (batchBytes / size) == 0) {
                        producer.flush();
                    }
                }
                producer.flush();
            }
        }
    }

    private RecordHandler counting(LongAdder done, Body<RecordInfo> body) {
        return call -> {
            body.run(call.info(0));
            done.increment();
            return null;
        };
    }

    @BothModels
    void blockedCallsStopDecodingAtTheBudget(Mode mode) {
        createTopic(4);
        sendZeros(4, 2000, 10_000, 50_000, String::valueOf);
        LongAdder done = new LongAdder();
        ListenerRuntime listener = start(
                settings(mode).maxBufferedBytes(BUDGET).stallTimeout(Duration.ofMillis(500)),
                counting(done, record -> gate.await()));

        eventually().until(() -> listener.status().stalled());
        assertThat(listener.status().bufferedBytes()).isBetween(10_000L, BUDGET);
        gate.countDown();
        catchUp(listener);

        assertThat(done.sum()).isEqualTo(8000);
    }

    @BothModels
    void stuckPartitionsGiveTheirBytesBackRatherThanStarveAnother(Mode mode) {
        createTopic(21);
        sendZeros(20, 50, 10_000, 600_000, i -> "key");
        Map<Integer, Long> next = new ConcurrentHashMap<>();
        LongAdder done = new LongAdder();
        Set<Integer> reached = ConcurrentHashMap.newKeySet();
        ListenerRuntime listener = start(settings(mode).maxBufferedBytes(BUDGET), counting(done, record -> {
            reached.add(record.partition());
            if (record.partition() < 20 && record.offset() == 1 && gate.getCount() > 0) {
                throw new IOException();
            }
            next.merge(record.partition(), 1L, (expected, one) -> expected == record.offset() ? expected + 1 : -1);
        }));

        eventually().until(() -> reached.size() == 20);
        send(20, 0, 50, i -> "key");
        awaitCommitted(20, 50);
        gate.countDown();
        catchUp(listener);

        assertThat(next.values()).hasSize(21).containsOnly(50L);
        assertThat(done.sum()).isEqualTo(21 * 50);
    }

    @Test
    void theRecordsOfAStuckKeyDoNotPinTheirBatches() {
        createTopic(1);
        sendZeros(1, 20_000, 1000, 100_000, i -> "key" + i % 100);
        LongAdder done = new LongAdder();

        start(settings(Mode.POOL_BY_KEY).maxBufferedBytes(BUDGET), counting(done, record -> {
            if (record.offset() == 0) {
                throw new IOException();
            }
        }));

        eventually().until(() -> done.sum() == 19_800);
    }

    @BothModels
    void recordsLargerThanTheBudgetAndTheFetchSizePass(Mode mode) {
        createTopic(2);
        byte[] noise = new byte[500_000];
        new Random(1).nextBytes(noise);
        kafka.sendAll(IntStream.range(0, 6)
                .mapToObj(i -> new ProducerRecord<byte[], byte[]>(topic, i % 2, null, noise))
                .toList());
        LongAdder done = new LongAdder();

        catchUp(start(
                settings(mode).maxBufferedBytes(64 * 1024).properties(Map.of("max.partition.fetch.bytes", 1000)),
                counting(done, record -> {})));

        assertThat(done.sum()).isEqualTo(6);
    }

    @Tag("long")
    @Test
    void aThousandPartitionsShareTheBudget() {
        createTopic(1000);
        sendZeros(1000, 20, 5000, 200_000, String::valueOf);
        for (Mode mode : List.of(Mode.OWN_THREAD, Mode.POOL_BY_KEY)) {
            LongAdder done = new LongAdder();
            ListenerRuntime listener = start(
                    mode.settings(kafka.bootstrapServers(), group + mode, Subscription.topics(List.of(topic)))
                            .maxBufferedBytes(BUDGET),
                    counting(done, record -> {}));
            eventually().until(() -> {
                assertThat(listener.status().bufferedBytes()).isLessThanOrEqualTo(BUDGET + 200_000);
                return done.sum() == 20_000;
            });
        }
        kafka.deleteTopic(topic);
    }

    @Test
    void lettersThatCannotBeSentStayWithinTheBudget() {
        createTopic(1);
        send(0, 0, 5000);
        RuntimeException bad = new UnbindableRecordException("bad", null);
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY)
                        .workers(2)
                        .onFailure(OnFailure.DEAD_LETTER)
                        .maxBufferedBytes(BUDGET)
                        .properties(Map.of("max.block.ms", 1000)),
                call -> {
                    throw bad;
                });

        eventually().until(() -> listener.status().problems().stream().anyMatch(problem -> problem.contains("-dlt")));
        assertThat(listener.status().bufferedBytes()).isLessThanOrEqualTo(BUDGET);
        createDeadLetterTopic();

        catchUp(listener);
        assertThat(listener.count(Tally.DEAD_LETTERED)).isEqualTo(5000);
    }

    @Test
    void aPartitionGivesAStuckKeysBytesBackAndReadsOnForItsOtherKeys() {
        createTopic(1);
        sendZeros(1, 30, 100_000, 3_000_000, i -> "stuck");
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY).maxBufferedBytes(BUDGET),
                failing(seen -> seen.key().equals("stuck")));
        awaitAttempts(listener, 0, 1);

        send(0, 30, 31, i -> "other");

        awaitHandled(1);
        eventually().until(() -> listener.status().bufferedBytes() < BUDGET / 2);
    }

    @Test
    void aStuckBatchLargerThanTheBudgetStarvesNobody() {
        createTopic(2);
        sendZeros(1, 90, 10_000, 1_000_000, i -> i % 10 == 9 ? "good" : "stuck");
        LongAdder done = new LongAdder();
        start(settings(Mode.POOL_BY_KEY).maxBufferedBytes(1 << 20), counting(done, record -> {
            if (record.partition() == 0 && record.offset() == 0) {
                gate.await();
            }
        }));
        eventually().until(() -> done.sum() == 9);

        send(1, 0, 1);

        awaitCommitted(1, 1);
    }
}
