package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.OnFailure;
import io.penstock.listener.SeekTarget;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for results with and without transactions. */
class ResultsTest extends ResultsFixture {

    @ParameterizedTest
    @CsvSource({"OWN_THREAD,false", "OWN_THREAD,true", "POOL_BY_KEY,false", "POOL_BY_KEY,true"})
    void eachResultIsPublishedOnceAndInKeyOrderAcrossAHandOver(Mode mode, boolean transactional) {
        createTopic(2);
        createOutput(Map.of());
        send(0, 0, 3000, i -> "a" + i % 20);
        ListenerRuntime first = start(publishing(mode, transactional), copying());
        eventually().until(() -> handled.size() > 100);
        first.stop().join();
        send(1, 3000, 5000, i -> "b" + i % 20);
        ListenerRuntime second = start(publishing(mode, transactional).consumers(2), copying());

        catchUp(second);

        assertPublishedOnceAndInKeyOrder(range(0, 5000));
        assertOnceAndInKeyOrder(5000);
        assertThat(first.count(Tally.RESULTS) + second.count(Tally.RESULTS)).isEqualTo(5000);
        assertThat(second.count(Tally.TRANSACTIONS) > 0).isEqualTo(transactional);
        assertThat(second.status().waitingResults()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchHasOnePartitionAndItsStageMayHaveTheResults(boolean transactional) {
        createTopic(3);
        createOutput(Map.of());
        IntStream.range(0, 3)
                .forEach(number -> send(number, 100 * number, 100 * number + 100, i -> number + "/" + i % 5));
        Set<Long> partitionsInABatch = ConcurrentHashMap.newKeySet();
        RecordHandler handler = publishing(
                call -> {
                    List<Seen> batch = Seen.all(call);
                    partitionsInABatch.add(
                            batch.stream().map(Seen::partition).distinct().count());
                    return CompletableFuture.supplyAsync(() -> batch.stream()
                            .flatMap(seen -> copyOf(seen).stream())
                            .toList());
                },
                true);

        catchUp(start(publishing(Mode.POOL_BY_KEY, transactional).batchMaxSize(30), handler));

        assertPublishedOnceAndInKeyOrder(range(0, 300));
        assertThat(partitionsInABatch).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void resultsWaitForAMissingTopicWithinTheBudgetAndWithoutAnotherCall(boolean transactional) {
        createTopic(1);
        send(0, 0, 300, i -> "key" + i % 7);
        ListenerRuntime listener = start(
                publishing(Mode.POOL_BY_KEY, transactional)
                        .workers(2)
                        .maxBufferedBytes(600_000)
                        .stallTimeout(Duration.ofMillis(300))
                        .onFailure(OnFailure.SKIP),
                returning(seen -> List.of(result(seen.key(), seen.value() + " ".repeat(10_000)))));

        ListenerStatus.Partition held = awaitStatus(
                listener,
                status -> status.stalled() && status.pauseReason() == ListenerStatus.PauseReason.RESULTS_WAITING);

        eventually()
                .untilAsserted(() -> assertThat(listener.status().problems())
                        .anyMatch(problem -> problem.contains(output) && problem.contains("does not exist")));
        assertThat(held.lag()).isEqualTo(300);
        assertThat(committed(0)).isLessThanOrEqualTo(0);
        assertThat(listener.status().bufferedBytes()).isLessThan(600_000);
        assertThat(listener.status().waitingResults()).isBetween(1L, 40L);

        createOutput(Map.of());
        catchUp(listener);
        assertPublishedOnceAndInKeyOrder(range(0, 300));
        assertOnceAndInKeyOrder(300);
        awaitStatus(listener, status -> !status.stalled());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMissingTopicThatARecordNamesHoldsOnlyItsKeyAndIsNeverGivenUp(boolean transactional) {
        createTopic(1);
        createOutput(Map.of());
        String other = KafkaCluster.uniqueName("other");
        send(0, 0, 20);
        ListenerRuntime listener = start(
                publishing(Mode.POOL_BY_KEY, transactional)
                        .onFailure(OnFailure.SKIP)
                        .breaker(new DispatchSettings.Breaker(false, 5, Duration.ofMinutes(1), List.of())),
                returning(seen ->
                        seen.offset() == 3 ? List.of(new ProducerRecord<>(other, "3".getBytes(UTF_8))) : copyOf(seen)));

        assertThat(awaitAttempts(listener, 3, 6).oldest().lastError().message()).contains(other, "does not exist");
        eventually().until(() -> listener.count(Tally.RESULTS) == 19);
        kafka.createTopic(new NewTopic(other, 1, (short) 1));
        catchUp(listener);

        assertThat(numbersIn(other)).containsExactly(3L);
        assertPublishedOnceAndInKeyOrder(without(range(0, 20), 3));
    }

    /** Without the right to read a topic's settings, only the broker's refusal shows them. */
    @ParameterizedTest
    @CsvSource({"false,true", "true,true", "false,false", "true,false"})
    void aResultThatCannotBeStoredIsItsRecordsFailure(boolean transactional, boolean settingsCanBeRead) {
        createTopic(1);
        createDeadLetterTopic();
        createOutput(Map.of("max.message.bytes", "50000", "cleanup.policy", "compact"));
        send(0, 0, 60, i -> "key" + i % 3);
        try (KafkaProxy proxy = kafka.proxy()) {
            if (!settingsCanBeRead) {
                proxy.on(ApiKeys.DESCRIBE_CONFIGS).refuse(Errors.TOPIC_AUTHORIZATION_FAILED);
            }
            ListenerRuntime listener = start(
                    publishing(Mode.POOL_BY_KEY, transactional)
                            .properties(Map.of("bootstrap.servers", proxy.bootstrapServers()))
                            .onFailure(OnFailure.DEAD_LETTER),
                    returning(seen -> List.of(
                            switch ((int) seen.offset()) {
                                case 10 -> result(seen.key(), " ".repeat(60_000));
                                case 20 -> result(seen.key(), " ".repeat(2_000_000));
                                case 30 -> result(null, "30");
                                case 40 -> new ProducerRecord<>(output, 9, new byte[1], new byte[1]);
                                case 50 -> new ProducerRecord<byte[], byte[]>("no topic", new byte[1]);
                                default -> result(seen.key(), seen.value());
                            })));

            catchUp(listener);
            listener.stop().join();
        }

        assertPublishedOnceAndInKeyOrder(without(range(0, 60), 10, 20, 30, 40, 50));
        assertThat(numbersIn(topic + "-dlt")).containsExactlyInAnyOrder(10L, 20L, 30L, 40L, 50L);
        assertThat(kafka.readCommitted(topic + "-dlt"))
                .allSatisfy(letter -> assertThat(Seen.text(letter.headers()
                                .lastHeader("kafka_dlt-exception-message")
                                .value()))
                        .contains("cannot be stored"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLimitThatIsLoweredUnderARunningListenerLosesNothing(boolean transactional) throws Exception {
        createTopic(1);
        createDeadLetterTopic();
        createOutput(Map.of());
        send(0, 0, 5);
        ListenerRuntime listener = start(
                publishing(Mode.OWN_THREAD, transactional).onFailure(OnFailure.DEAD_LETTER),
                returning(seen ->
                        List.of(result(seen.key(), seen.value() + " ".repeat(seen.offset() == 7 ? 300_000 : 0)))));
        catchUp(listener);
        setOnOutput("max.message.bytes", "200000");
        eventually().until(() -> kafka.producer().send(result("probe", "-1" + " ".repeat(300_000))), answer -> {
            try {
                answer.get();
                return false;
            } catch (ExecutionException | InterruptedException refused) {
                return true;
            }
        });

        send(0, 5, 10);
        catchUp(listener);

        List<Long> published =
                numbersIn(output).stream().filter(number -> number >= 0).toList();
        assertThat(
                        transactional
                                ? published
                                : published.stream().distinct().sorted().toList())
                .isEqualTo(without(range(0, 10), 7));
        assertThat(numbersIn(topic + "-dlt")).containsExactly(7L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSeekKeepsTheResultsThatWait(boolean transactional) {
        createTopic(1);
        send(0, 0, 10);
        ListenerRuntime listener = start(publishing(Mode.OWN_THREAD, transactional), copying());
        eventually().until(() -> listener.status().waitingResults() == 10);

        CompletableFuture<Long> seek = listener.seek(partition(0), SeekTarget.offset(8));
        awaitStatus(listener, status -> status.pauseReason() == ListenerStatus.PauseReason.REBALANCE);
        createOutput(Map.of());
        seek.join();
        catchUp(listener);

        assertThat(numbersIn(output)).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 8L, 9L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplayedLetterHasItsResultOnce(boolean transactional) {
        createTopic(1);
        createDeadLetterTopic();
        createOutput(Map.of());
        send(0, 0, 10);
        AtomicBoolean mended = new AtomicBoolean();
        ListenerRuntime listener = start(publishing(Mode.POOL_BY_KEY, transactional), returning(seen -> {
            if (!mended.get() && (seen.offset() == 4 || seen.offset() == 6)) {
                throw new IllegalStateException("not yet");
            }
            return copyOf(seen);
        }));
        awaitAttempts(listener, 4, 2);
        listener.deadLetter(partition(0), 4).join();
        assertThat(numbersIn(topic + "-dlt")).containsExactly(4L);
        awaitAttempts(listener, 6, 2);
        listener.skip(partition(0), 6).join();
        catchUp(listener);
        mended.set(true);

        assertThat(listener.replayDeadLetters().join().succeeded()).isEqualTo(1);
        assertThat(listener.replayDeadLetters().join().succeeded()).isZero();

        assertPublishedOnceAndInKeyOrder(without(range(0, 10), 6));
    }

    @Test
    void noCommitPassesAResultThatTheBrokerHasNotAcknowledged() {
        createTopic(1);
        createOutput(Map.of());
        send(0, 0, 10);
        try (KafkaProxy proxy = kafka.proxy()) {
            Fault held = proxy.on(ApiKeys.PRODUCE).hold();
            ListenerRuntime listener = start(
                    publishing(Mode.OWN_THREAD, false, Map.of("bootstrap.servers", proxy.bootstrapServers()))
                            .stallTimeout(Duration.ofMillis(500)),
                    copying());

            assertThat(awaitStatus(listener, ListenerStatus.Partition::stalled)
                            .oldest()
                            .offset())
                    .isZero();
            assertThat(committed(0)).isLessThanOrEqualTo(0);
            held.close();
            catchUp(listener);
            listener.stop().join();
        }

        assertPublishedOnceAndInKeyOrder(range(0, 10));
    }
}
