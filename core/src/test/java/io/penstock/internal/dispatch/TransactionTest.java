package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.ProxiedRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How transactions fail and heal. The producers go through a proxy. */
class TransactionTest extends ResultsFixture {

    private final KafkaProxy proxy = kafka.proxy();
    private ListenerRuntime listener;

    @AfterEach
    void closeProxy() {
        gate.countDown();
        if (listener != null) {
            listener.stop().join();
        }
        proxy.close();
    }

    private DispatchSettings.Builder proxied(Mode mode, Map<String, Object> producer) {
        return publishing(mode, true, producer).properties(Map.of("bootstrap.servers", proxy.bootstrapServers()));
    }

    private static TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition commitIn(ProxiedRequest request) {
        return request.body(TxnOffsetCommitRequestData.class)
                .topics()
                .get(0)
                .partitions()
                .get(0);
    }

    private void startAndCopyTen(Map<String, Object> producer) {
        createTopic(1);
        createOutput(Map.of());
        send(0, 0, 10, i -> "key");
        listener = start(proxied(Mode.POOL_BY_KEY, producer), copying());
        catchUp(listener);
    }

    private void copyTenMoreWithoutARepeatedCall() {
        send(0, 10, 20, i -> "key");
        catchUp(listener);
        assertPublishedOnceAndInKeyOrder(range(0, 20));
        assertOnceAndInKeyOrder(20);
    }

    @ParameterizedTest
    @CsvSource({
        "TXN_OFFSET_COMMIT,ILLEGAL_GENERATION",
        "TXN_OFFSET_COMMIT,GROUP_AUTHORIZATION_FAILED",
        "PRODUCE,INVALID_PRODUCER_EPOCH",
        "PRODUCE,TOPIC_AUTHORIZATION_FAILED",
        "END_TXN,PRODUCER_FENCED",
        "END_TXN,INVALID_PRODUCER_ID_MAPPING",
        "END_TXN,INVALID_TXN_STATE"
    })
    void anErrorAbortsAndTheResultsAreSentAgain(ApiKeys api, Errors error) {
        startAndCopyTen(Map.of());
        Fault fault = proxy.on(api).times(1).refuse(error);

        copyTenMoreWithoutARepeatedCall();

        assertThat(fault.hits()).isEqualTo(1);
        assertThat(listener.count(Tally.ABORTS)).isPositive();
        assertThat(listener.count(Tally.RESULTS)).isEqualTo(20);
    }

    @Test
    void aProducerThatAnOperatorHasFencedIsReplaced() throws Exception {
        startAndCopyTen(Map.of());
        List<String> ids = kafka.admin().listTransactions().all().get().stream()
                .map(TransactionListing::transactionalId)
                .filter(id -> id.startsWith("penstock." + group + ".test."))
                .toList();
        assertThat(ids).hasSize(1);
        kafka.admin().fenceProducers(ids).all().get();

        copyTenMoreWithoutARepeatedCall();

        assertThat(listener.count(Tally.ABORTS)).isPositive();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCommitWithoutAnAnswerIsLookedUp(boolean reachesTheBroker) {
        startAndCopyTen(Map.of("max.block.ms", 2000));
        int inits = proxy.requests(ApiKeys.INIT_PRODUCER_ID).size();
        Fault fault = proxy.on(ApiKeys.END_TXN).times(1);
        try (Fault silence = reachesTheBroker ? fault.holdResponse() : fault.hold()) {
            copyTenMoreWithoutARepeatedCall();

            assertThat(silence.hits()).isEqualTo(1);
        }
        assertThat(proxy.requests(ApiKeys.INIT_PRODUCER_ID)).hasSizeGreaterThan(inits);
        assertThat(listener.count(Tally.RESULTS)).isEqualTo(20);
    }

    @Test
    void aRefusedTransactionalIdIsAStallThatNamesItsCause() {
        createTopic(1);
        createOutput(Map.of());
        send(0, 0, 10, i -> "key");
        try (Fault refusal = proxy.on(ApiKeys.INIT_PRODUCER_ID).refuse(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED)) {
            listener = start(proxied(Mode.OWN_THREAD, Map.of()).stallTimeout(Duration.ofMillis(300)), copying());

            awaitStatus(
                    listener,
                    status -> status.stalled()
                            && status.oldest().lastError().message().contains("penstock." + group + "."));
            assertThat(refusal.hits()).isPositive();
            assertThat(committed(0)).isEqualTo(-1);
        }

        copyTenMoreWithoutARepeatedCall();
    }

    @Test
    void marksThatTheBrokerRefusesAreNeverCut() {
        createTopic(1);
        createOutput(Map.of());
        send(0, 0, 400, i -> i % 2 == 0 ? "stuck" + i : "good" + i);
        Fault tooLarge = proxy.on(ApiKeys.TXN_OFFSET_COMMIT)
                .when(request -> commitIn(request).committedMetadata().length() > 100)
                .refuse(Errors.OFFSET_METADATA_TOO_LARGE);
        DispatchSettings.Builder settings = proxied(Mode.POOL_BY_KEY, Map.of());
        listener = start(settings, returning(seen -> {
            if (seen.key().startsWith("stuck") && gate.getCount() > 0) {
                throw new IllegalStateException("stuck");
            }
            return copyOf(seen);
        }));
        eventually().until(() -> tooLarge.hits() > 0);
        awaitStatus(
                listener,
                status -> status.pauseReason() == ListenerStatus.PauseReason.TOO_FAR_AHEAD
                        || status.pauseReason() == ListenerStatus.PauseReason.CIRCUIT_BREAKER);
        listener.stop().join();
        gate.countDown();

        listener.start();
        catchUp(listener);

        assertPublishedOnceAndInKeyOrder(range(0, 400));
    }

    @Test
    void aTimestampInMicrosecondsIsItsRecordsFailureThoughEachCallHasAnother() {
        createTopic(1);
        createDeadLetterTopic();
        createOutput(Map.of());
        send(0, 0, 10);
        AtomicLong hours = new AtomicLong();
        listener = start(
                publishing(Mode.OWN_THREAD, true).onFailure(OnFailure.DEAD_LETTER),
                returning(seen -> seen.offset() != 1
                        ? copyOf(seen)
                        : List.of(new ProducerRecord<>(
                                output,
                                null,
                                System.currentTimeMillis() * 1000 + TimeUnit.HOURS.toMillis(hours.incrementAndGet()),
                                new byte[1],
                                new byte[1]))));

        catchUp(listener);

        assertThat(numbersIn(topic + "-dlt")).containsExactly(1L);
        assertPublishedOnceAndInKeyOrder(without(range(0, 10), 1));
    }

    @Test
    void refusalsThatNoResultResemblesAreAStall() {
        createTopic(1);
        createOutput(Map.of());
        send(0, 0, 1);
        AtomicInteger calls = new AtomicInteger();
        try (Fault refusal = proxy.on(ApiKeys.PRODUCE).refuse(Errors.INVALID_RECORD)) {
            listener = start(
                    proxied(Mode.OWN_THREAD, Map.of()).stallTimeout(Duration.ofMillis(500)),
                    returning(seen -> List.of(result("key" + calls.incrementAndGet(), "0"))));

            awaitStatus(
                    listener,
                    status -> status.stalled()
                            && status.oldest() != null
                            && status.oldest().lastError() != null
                            && status.oldest().lastError().message().contains("keeps going back"));
            assertThat(refusal.hits()).isGreaterThan(1);
        }
        catchUp(listener);

        assertThat(numbersIn(output)).containsExactly(0L);
        awaitStatus(listener, status -> !status.stalled());
        assertThat(listener.status().problems()).noneMatch(problem -> problem.contains("going back"));
    }

    @Test
    void aLetterThatOnlyFitsCompressedIsPartOfTheTransaction() {
        createTopic(1);
        createDeadLetterTopic();
        createOutput(Map.of());
        try (Producer<byte[], byte[]> producer =
                kafka.newProducer(Map.of("compression.type", "gzip", "max.request.size", 8 << 20))) {
            producer.send(record(0, "large", "0" + " ".repeat(3 << 20)));
        }
        send(0, 1, 10);
        listener = start(publishing(Mode.POOL_BY_KEY, true).onFailure(OnFailure.DEAD_LETTER), returning(seen -> {
            if (seen.offset() == 0) {
                throw new IllegalStateException("bad");
            }
            return copyOf(seen);
        }));

        catchUp(listener);

        assertThat(numbersIn(topic + "-dlt")).containsExactly(0L);
        assertPublishedOnceAndInKeyOrder(range(1, 10));
    }

    @Test
    void aListenerWithoutResultsCommitsItsLettersAndOffsetsTogether() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 10);
        Fault abort = proxy.on(ApiKeys.TXN_OFFSET_COMMIT)
                .when(request -> commitIn(request).committedOffset() > 5)
                .times(1)
                .refuse(Errors.ILLEGAL_GENERATION);
        listener = start(
                proxied(Mode.OWN_THREAD, Map.of()).onFailure(OnFailure.DEAD_LETTER),
                failing(seen -> seen.offset() == 5));

        catchUp(listener);

        assertThat(abort.hits()).isEqualTo(1);
        assertThat(numbersIn(topic + "-dlt")).containsExactly(5L);
        assertThat(proxy.requests(ApiKeys.OFFSET_COMMIT)).isEmpty();
    }

    @Test
    void whatCannotBeExactlyOnceIsRefused() {
        topic = "orders";
        DispatchSettings.Output transactional = new DispatchSettings.Output(null, true, Map.of());

        assertThatThrownBy(() -> DispatchSettings.builder("test", group, Subscription.manual(List.of(partition(0))))
                        .output(transactional)
                        .build())
                .hasMessageContaining("Name topics");
        assertThatThrownBy(() -> publishing(Mode.OWN_THREAD, true)
                        .properties(Map.of("isolation.level", "read_uncommitted"))
                        .build())
                .hasMessageContaining("read_committed");
        assertThatThrownBy(() -> publishing(Mode.OWN_THREAD, true, Map.of("bootstrap.servers", "localhost:1"))
                        .build())
                .hasMessageContaining("cannot span clusters");
        assertThatThrownBy(() -> publishing(Mode.OWN_THREAD, true, Map.of("enable.idempotence", "false")))
                .hasMessageContaining("producer.enable.idempotence");
        assertThatThrownBy(() -> publishing(Mode.OWN_THREAD, false, Map.of("acks", 1)))
                .hasMessageContaining("producer.acks");
    }
}
