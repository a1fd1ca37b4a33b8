package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;

class DeadLetterTest extends ListenerFixture {

    private DispatchSettings.Builder lettering(Mode mode) {
        return settings(mode).onFailure(OnFailure.DEAD_LETTER).properties(Map.of("max.block.ms", 1000));
    }

    private static byte[] header(ConsumerRecord<?, ?> record, String key) {
        assertThat(record.headers().headers(key)).as(key).hasSize(1);
        return record.headers().lastHeader(key).value();
    }

    @BothModels
    void bytesThatCannotBindAreCopiedOnceAndExactly(Mode mode) {
        createTopic(2);
        createDeadLetterTopic();
        byte[] key = {0, -1};
        byte[] value = {-61, 40, 0, -128};
        Headers own = new RecordHeaders().add("twice", new byte[] {1}).add("twice", null);
        kafka.sendAll(List.of(new ProducerRecord<>(topic, 1, 1234L + System.currentTimeMillis(), key, value, own)));

        ListenerRuntime listener = start(lettering(mode), call -> {
            throw new UnbindableRecordException("not JSON", new IOException("at byte 0"));
        });
        catchUp(listener);

        assertThat(listener.count(Tally.FAILED)).isEqualTo(1);
        assertThat(deadLetters()).singleElement().satisfies(letter -> {
            assertThat(letter.key()).isEqualTo(key);
            assertThat(letter.value()).isEqualTo(value);
            assertThat(letter.headers().toArray()).startsWith(own.toArray());
            assertThat(header(letter, "kafka_dlt-original-topic")).asString().isEqualTo(topic);
            assertThat(header(letter, "kafka_dlt-original-partition")).containsExactly(0, 0, 0, 1);
            assertThat(header(letter, "kafka_dlt-original-offset")).isEqualTo(new byte[8]);
            assertThat(ByteBuffer.wrap(header(letter, "kafka_dlt-original-timestamp"))
                            .getLong())
                    .isPositive();
            assertThat(header(letter, "kafka_dlt-original-timestamp-type"))
                    .asString()
                    .isEqualTo("CreateTime");
            assertThat(header(letter, "kafka_dlt-original-consumer-group"))
                    .asString()
                    .isEqualTo(group);
            assertThat(header(letter, "kafka_dlt-exception-cause-fqcn"))
                    .asString()
                    .isEqualTo("java.io.IOException");
            assertThat(header(letter, "kafka_dlt-exception-message")).asString().isEqualTo("not JSON");
            assertThat(header(letter, "kafka_dlt-exception-stacktrace"))
                    .asString()
                    .contains("DeadLetterTest");
        });
    }

    @Test
    void aPatternDoesNotReadTheListenersOwnLetters() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 1);
        DispatchSettings.Builder settings = Mode.OWN_THREAD
                .settings(kafka.bootstrapServers(), group, Subscription.matching(Pattern.compile(topic + ".*")))
                .onFailure(OnFailure.DEAD_LETTER);

        ListenerRuntime listener = start(settings, failing(seen -> true));
        catchUp(listener);

        assertThat(listener.status().partitions())
                .extracting(ListenerStatus.Partition::partition)
                .containsExactly(partition(0));
        assertThat(deadLetters()).hasSize(1);
        assertThatThrownBy(settings.deadLetterTopic(topic + "-bad")::build).hasMessageContaining("dead-letter.topic");
    }

    @Test
    void neitherAPolicyNorAnOperatorFeedsAPatternItsOwnLetters() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 1);
        Subscription both = Subscription.matching(Pattern.compile(topic + ".*"));
        ListenerRuntime byHand =
                start(Mode.OWN_THREAD.settings(kafka.bootstrapServers(), group + "-hand", both), failing(seen -> true));
        awaitAttempts(byHand, 0, 1);
        assertThatThrownBy(byHand.deadLetter(partition(0), 0)::join).hasMessageContaining("set dead-letter.topic");

        ListenerRuntime byPolicy = create(
                Mode.OWN_THREAD.settings(kafka.bootstrapServers(), group, both),
                failing(seen -> true),
                failure -> FailurePolicy.Decision.deadLetter());
        byPolicy.start();
        catchUp(byPolicy);

        assertThat(byPolicy.status().partitions()).hasSize(1);
        assertThat(deadLetters()).hasSize(1);
    }

    @Test
    void diagnosticsAreCappedAndReplaced() {
        createTopic(1);
        createDeadLetterTopic();
        ProducerRecord<byte[], byte[]> earlier = record(0, "key", "value");
        earlier.headers()
                .add("kafka_dlt-exception-message", new byte[50_000])
                .add("kafka_dlt-key-exception-fqcn", new byte[9])
                .add("kafka_dlt-original-topic", new byte[9]);
        kafka.sendAll(List.of(earlier));

        catchUp(start(lettering(Mode.OWN_THREAD), call -> {
            throw new IOException("x".repeat(2_000_000));
        }));

        ConsumerRecord<byte[], byte[]> letter = deadLetters().get(0);
        assertThat(header(letter, "kafka_dlt-exception-message")).hasSize(1024);
        assertThat(header(letter, "kafka_dlt-exception-stacktrace")).hasSize(4096);
        assertThat(header(letter, "kafka_dlt-original-topic")).asString().isEqualTo(topic);
        assertThat(letter.headers().lastHeader("kafka_dlt-key-exception-fqcn")).isNull();
    }

    @Test
    void aRecordLargerThanTheProducersDefaultsIsSent() {
        createTopic(1);
        createDeadLetterTopic();
        try (Producer<byte[], byte[]> producer =
                kafka.newProducer(Map.of("compression.type", "zstd", "max.request.size", 1 << 23))) {
            producer.send(new ProducerRecord<>(topic, new byte[5_000_000]));
        }

        catchUp(start(lettering(Mode.POOL_BY_KEY), failing(seen -> true)));

        assertThat(deadLetters())
                .extracting(ConsumerRecord::serializedValueSize)
                .containsExactly(5_000_000);
    }

    @BothModels
    void withoutItsTopicTheRecordStaysUnfinishedUntilTheLetterIsStored(Mode mode) {
        createTopic(1);
        send(0, 0, 3, i -> "key");
        ListenerRuntime listener = start(lettering(mode), failing(seen -> seen.offset() == 1));

        eventually()
                .until(() ->
                        listener.status().problems().stream().anyMatch(problem -> problem.contains(topic + "-dlt")));
        awaitCommitted(0, 1);
        assertThat(listener.status().partitions().get(0).oldest().lastError().message())
                .isEqualTo("refused 1");
        createDeadLetterTopic();
        catchUp(listener);

        assertThat(deadLetters()).hasSize(1);
        assertThat(handledOffsets()).containsExactly(0L, 2L);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(3);
        assertThat(listener.status().problems()).isEmpty();
    }

    @Test
    void aLetterThatIsTooLargeLeavesItsRecordUncommitted() {
        createTopic(1);
        kafka.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1).configs(Map.of("max.message.bytes", "100")));
        send(0, 0, 1);
        ListenerRuntime listener = start(lettering(Mode.OWN_THREAD), failing(seen -> true));

        eventually()
                .until(() ->
                        listener.status().problems().stream().anyMatch(problem -> problem.contains("RecordTooLarge")));
        listener.stop().join();

        assertThat(committed(0)).isZero();
    }

    @BothModels
    void aReplayDeliversTheListenersOwnLettersOnce(Mode mode) {
        createTopic(1);
        createDeadLetterTopic();
        kafka.send(topic + "-dlt", "foreign", "letter");
        send(0, 0, 6);
        Set<Long> bad = ConcurrentHashMap.newKeySet();
        bad.addAll(List.of(1L, 4L));
        ListenerRuntime listener = start(lettering(mode), failing(seen -> bad.contains(seen.offset())));
        catchUp(listener);
        handled.clear();

        bad.remove(1L);
        assertThat(listener.replayDeadLetters().join()).isEqualTo(new ListenerRuntime.Replayed(1, 1));
        bad.clear();
        assertThat(listener.replayDeadLetters().join()).isEqualTo(new ListenerRuntime.Replayed(1, 0));
        assertThat(listener.replayDeadLetters().join()).isEqualTo(new ListenerRuntime.Replayed(0, 0));

        assertThat(handled).containsExactly(new Seen(topic, 0, 1, "1", "1", 1), new Seen(topic, 0, 4, "4", "4", 1));
        assertThat(kafka.endOffset(partition(0))).isEqualTo(6);
    }

    @Test
    void aReplayShowsItsStallAndObeysAPause() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 2);
        AtomicBoolean repaired = new AtomicBoolean();
        ListenerRuntime listener = start(lettering(Mode.OWN_THREAD).stallTimeout(Duration.ofMillis(200)), each(seen -> {
            if (!repaired.get()) {
                throw new IOException();
            }
            gate.await();
        }));
        catchUp(listener);
        repaired.set(true);

        CompletableFuture<ListenerRuntime.Replayed> replay = listener.replayDeadLetters();
        eventually()
                .until(() -> listener.status().partitions().stream()
                        .anyMatch(status ->
                                status.stalled() && status.partition().topic().endsWith("-dlt")));
        listener.pause();
        gate.countDown();
        eventually().until(() -> kafka.committed(group + ".test.replay", new TopicPartition(topic + "-dlt", 0)) == 1);
        assertThat(handled).hasSize(1);
        listener.resume();

        assertThat(replay.join().succeeded()).isEqualTo(2);
    }
}
