package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.UnbindableRecordException;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class FailureTest extends ListenerFixture {

    @BothModels
    void aFailingRecordIsRetriedAndNeverCommittedPast(Mode mode) {
        createTopic(2);
        send(0, 0, 10, i -> "key" + i % 2);
        send(1, 0, 10);
        ListenerRuntime listener = start(
                settings(mode).workers(1),
                failing(seen -> seen.partition() == 0 && seen.offset() == 4 && gate.getCount() > 0));

        ListenerStatus.Partition status = awaitAttempts(listener, 4, 5);
        awaitCommitted(1, 10);
        awaitCommitted(0, 4);

        assertThat(status.oldest().lastError()).hasToString("java.lang.IllegalStateException: refused 4");
        awaitHandled(mode == Mode.OWN_THREAD ? 14 : 17);
        gate.countDown();
        catchUp(listener);
        assertOnceAndInKeyOrder(20);
        assertThat(handled)
                .filteredOn(seen -> seen.attempt() > 1)
                .extracting(Seen::offset)
                .containsExactly(4L);
    }

    @BothModels
    void skipGoesOnAfterTheLastAttempt(Mode mode) {
        createTopic(1);
        send(0, 0, 10, i -> "key");

        ListenerRuntime listener = start(settings(mode).onFailure(OnFailure.SKIP), failing(seen -> seen.offset() == 4));
        catchUp(listener);

        assertThat(handledOffsets()).containsExactly(0L, 1L, 2L, 3L, 5L, 6L, 7L, 8L, 9L);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(3);
        assertThat(listener.count(Tally.SKIPPED)).isEqualTo(1);
    }

    @BothModels
    void stopLeavesTheRecordUncommittedAndTheListenerCanStartAgain(Mode mode) {
        createTopic(1);
        send(0, 0, 10, i -> "key");
        ListenerRuntime listener = start(
                settings(mode).onFailure(OnFailure.STOP), failing(seen -> seen.offset() == 4 && gate.getCount() > 0));

        eventually().until(() -> !events.died.isEmpty());
        listener.stop().join();

        assertThat(listener.status().state()).isEqualTo(ListenerStatus.State.DEAD);
        assertThat(listener.status().deathCause().message()).contains(topic + "-0@4", "refused 4");
        assertThat(committed(0)).isEqualTo(4);
        gate.countDown();
        listener.start();
        catchUp(listener);
        assertThat(handledOffsets()).isEqualTo(range(0, 10));
    }

    @BothModels
    void aFailingBatchIsNarrowedDownToItsBadRecords(Mode mode) {
        createTopic(1);
        send(0, 0, 300, i -> "key" + i % 20);
        Set<Long> bad = Set.of(17L, 250L);

        ListenerRuntime listener = start(settings(mode).onFailure(OnFailure.SKIP), batches(batch -> {
            if (batch.stream().anyMatch(seen -> bad.contains(seen.offset()))) {
                throw new IOException();
            }
        }));
        catchUp(listener);

        assertOnceAndInKeyOrder(298);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(6);
        assertThat(listener.count(Tally.SKIPPED)).isEqualTo(2);
    }

    @BothModels
    void aBlamedRecordLeavesItsBatchWithoutASearch(Mode mode) {
        createTopic(1);
        send(0, 0, 256, i -> "key");
        AtomicInteger calls = new AtomicInteger();
        RecordHandler rest = batches(batch -> {});

        catchUp(start(
                settings(mode).onFailure(OnFailure.SKIP).batchMaxSize(256).batchMaxWait(Duration.ofSeconds(1)),
                new RecordHandler() {
                    @Override
                    public CompletionStage<?> handle(Call call) throws Throwable {
                        calls.incrementAndGet();
                        for (int i = 0; i < call.size(); i++) {
                            if (call.info(i).offset() == 100) {
                                call.blame(i);
                                throw new UnbindableRecordException("bad", null);
                            }
                        }
                        return rest.handle(call);
                    }

                    @Override
                    public boolean takesBatches() {
                        return true;
                    }
                }));

        assertOnceAndInKeyOrder(255);
        assertThat(calls).hasValueLessThan(8);
    }

    @BothModels
    void anOutageOpensTheBreakerInsteadOfEmptyingTheTopic(Mode mode) {
        createTopic(1);
        send(0, 0, 200);
        ListenerRuntime listener =
                start(settings(mode).onFailure(OnFailure.SKIP), failing(seen -> gate.getCount() > 0));

        awaitStatus(listener, status -> status.pauseReason() == ListenerStatus.PauseReason.CIRCUIT_BREAKER);
        long failed = listener.count(Tally.FAILED);
        eventually().until(() -> listener.count(Tally.FAILED) > failed + 4);
        assertThat(listener.status().breakerOpen()).isTrue();
        // The pool spreads its few probes over many records, so fewer of them use up their attempts.
        assertThat(listener.count(Tally.SKIPPED)).isBetween(mode == Mode.OWN_THREAD ? 4L : 0L, 4L);
        gate.countDown();
        catchUp(listener);

        assertThat(listener.status().breakerOpen()).isFalse();
        assertThat(handled.size() + listener.count(Tally.SKIPPED)).isEqualTo(200);
    }

    @Test
    void aPolicyReplacesTheSettings() {
        createTopic(1);
        send(0, 0, 3);
        ListenerRuntime listener = create(
                settings(Mode.OWN_THREAD),
                failing(seen -> seen.offset() == 1),
                failure -> failure.record().attempt() < 7
                        ? FailurePolicy.Decision.retryAfter(Duration.ZERO)
                        : FailurePolicy.Decision.skip());

        listener.start();
        catchUp(listener);

        assertThat(listener.count(Tally.FAILED)).isEqualTo(7);
        assertThat(handledOffsets()).containsExactly(0L, 2L);
    }

    @BothModels
    void aBlockedCallIsAStallThatEndsByItself(Mode mode) {
        createTopic(1);
        send(0, 0, 3);
        ListenerRuntime listener = start(settings(mode).stallTimeout(Duration.ofMillis(300)), each(seen -> {
            if (seen.offset() == 1) {
                gate.await();
            }
        }));

        ListenerStatus.Partition status =
                awaitStatus(listener, partition -> partition.stalled() && partition.finished() == 1);
        assertThat(status.oldest().offset()).isEqualTo(1);
        assertThat(status.oldest().attempts()).isEqualTo(1);
        gate.countDown();

        eventually().until(() -> !listener.status().stalled());
        eventually().until(() -> events.stalled.stream().anyMatch(record -> record.offset() == 1));
    }

    @BothModels
    void endlessRetriesAreOneStall(Mode mode) {
        createTopic(1);
        send(0, 0, 1);
        ListenerRuntime listener = start(settings(mode).stallTimeout(Duration.ofMillis(100)), failing(seen -> true));

        int attempts = awaitStatus(listener, ListenerStatus.Partition::stalled)
                .oldest()
                .attempts();
        awaitAttempts(listener, 0, attempts + 8);

        assertThat(listener.count(Tally.STALLS)).isEqualTo(1);
    }

    @BothModels
    void anErrorIsAFailureButRunningOutOfMemoryEndsTheListener(Mode mode) {
        createTopic(1);
        send(0, 0, 3, i -> "key");
        ListenerRuntime listener = start(settings(mode).onFailure(OnFailure.SKIP), each(seen -> {
            if (seen.offset() > 0) {
                throw seen.offset() == 1 ? new StackOverflowError() : new OutOfMemoryError("test");
            }
        }));

        eventually().until(() -> listener.state() == ListenerStatus.State.DEAD);
        listener.stop().join();

        assertThat(listener.status().deathCause().type()).isEqualTo("java.lang.OutOfMemoryError");
        assertThat(committed(0)).isEqualTo(2);
    }

    @Test
    void aFencedEngineEndsTheListener() {
        createTopic(1);
        Map<String, String> sameInstance = Map.of("group.instance.id", "one");
        ListenerRuntime first = start(settings(Mode.OWN_THREAD).properties(sameInstance), recording());
        first.awaitAssigned(PATIENCE).join();

        start(settings(Mode.OWN_THREAD).properties(sameInstance), recording());

        eventually().until(() -> first.state() == ListenerStatus.State.DEAD);
        assertThat(first.status().deathCause().type()).endsWith("FencedInstanceIdException");
    }

    @BothModels
    void aCorruptBatchIsReportedAndFetchedAgain(Mode mode) {
        createTopic(1);
        kafka.send(topic, "key", "intact");
        try (KafkaProxy proxy = kafka.proxy()) {
            Fault damage = proxy.on(org.apache.kafka.common.protocol.ApiKeys.FETCH)
                    .rewriteBytes(bytes -> new String(bytes, StandardCharsets.ISO_8859_1)
                            .replace("intact", "broken")
                            .getBytes(StandardCharsets.ISO_8859_1));
            ListenerRuntime listener = start(
                    settings(mode)
                            .stallTimeout(Duration.ofMillis(100))
                            .properties(Map.of("bootstrap.servers", proxy.bootstrapServers())),
                    recording());

            awaitStatus(
                    listener,
                    status -> status.stalled() && status.pauseReason() == ListenerStatus.PauseReason.CORRUPT_BATCH);
            assertThat(listener.status().problems()).anyMatch(problem -> problem.contains(topic));
            damage.close();
            catchUp(listener);
            listener.stop().join();
        }

        assertThat(handled).extracting(Seen::value).containsExactly("intact");
    }

    @Test
    void anOpenBreakerLetsOnlyAFewNewRecordsStartAndOneGoodRecordClosesIt() {
        createTopic(1);
        send(0, 0, 5000);
        Set<Long> tried = ConcurrentHashMap.newKeySet();
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY)
                        .workers(2)
                        .onFailure(OnFailure.SKIP)
                        .retry(new DispatchSettings.Retry(1, Duration.ofHours(1), 1, Duration.ofHours(1), List.of())),
                each(seen -> {
                    tried.add(seen.offset());
                    if (gate.getCount() > 0) {
                        Thread.sleep(1);
                        throw new IOException();
                    }
                }));

        eventually().until(() -> tried.size() >= 150);
        assertThat(tried).hasSizeLessThan(250);
        gate.countDown();

        eventually().until(() -> tried.size() == 5000);
        assertThat(listener.status().breakerOpen()).isFalse();
    }
}
