package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.listener.Acknowledgment;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AsyncListenerTest extends ListenerFixture {

    private final Map<Long, CompletableFuture<Void>> stages = new ConcurrentHashMap<>();
    private final Map<Long, Acknowledgment> acknowledgments = new ConcurrentHashMap<>();

    private final RecordHandler asynchronous = call -> {
        CompletableFuture<Void> stage = new CompletableFuture<>();
        handled.add(Seen.of(call, 0));
        stages.put(call.info(0).offset(), stage);
        return stage.minimalCompletionStage();
    };

    private final RecordHandler acknowledging = new RecordHandler() {
        @Override
        public CompletionStage<?> handle(Call call) {
            acknowledgments.put(call.info(0).offset(), call.acknowledgment());
            return null;
        }

        @Override
        public boolean acknowledges() {
            return true;
        }
    };

    @Override
    DispatchSettings.Builder settings(Mode mode) {
        return super.settings(mode).shutdownWait(Duration.ofMillis(200));
    }

    private CompletableFuture<Void> stage(long offset) {
        return eventually().until(() -> stages.remove(offset), Objects::nonNull);
    }

    @BothModels
    void aStageKeepsItsRecordUnfinishedAndItsFailureIsRetried(Mode mode) {
        createTopic(1);
        send(0, 0, 2, i -> "key");
        ListenerRuntime listener = start(settings(mode), asynchronous);

        stage(0).completeExceptionally(new IOException("later"));
        CompletableFuture<Void> second = stage(0);
        assertThat(awaitAttempts(listener, 0, 2).oldest().lastError()).hasToString("java.io.IOException: later");
        assertThat(committed(0)).isLessThan(1);
        second.complete(null);
        stage(1).complete(null);
        catchUp(listener);

        assertThat(handledOffsets()).containsExactly(0L, 0L, 1L);
    }

    @Test
    void openStagesCountAgainstTheWorkers() {
        createTopic(1);
        send(0, 0, 10);
        ListenerRuntime listener =
                start(settings(Mode.POOL_BY_KEY).workers(3).stallTimeout(Duration.ofMillis(200)), asynchronous);

        eventually().until(() -> listener.status().stalled() && stages.size() >= 3);
        assertThat(stages).containsOnlyKeys(0L, 1L, 2L);
        stage(1).complete(null);

        eventually().untilAsserted(() -> assertThat(stages).containsOnlyKeys(0L, 2L, 3L));
    }

    @Test
    void inThePoolEachRecordNeedsItsOwnAcknowledgment() {
        createTopic(1);
        send(0, 0, 4, i -> i == 3 ? "0" : String.valueOf(i));
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY).workers(1), acknowledging);
        eventually().until(() -> acknowledgments.size() == 3);

        acknowledgments.get(2L).acknowledge();
        acknowledgments.get(2L).acknowledge();
        eventually().until(() -> listener.count(Tally.SUCCEEDED) == 1);
        assertThat(acknowledgments).doesNotContainKey(3L);
        acknowledgments.get(0L).acknowledge();

        awaitCommitted(0, 1);
        eventually().until(() -> acknowledgments.containsKey(3L));
    }

    @Test
    void onItsOwnThreadDeliveryGoesOnAndAnAcknowledgmentCoversEarlierRecords() {
        createTopic(1);
        send(0, 0, 20_000);
        ListenerRuntime listener = start(
                settings(Mode.OWN_THREAD).maxBufferedBytes(200_000).stallTimeout(Duration.ofMillis(200)),
                acknowledging);
        eventually()
                .until(() ->
                        acknowledgments.size() == 20_000 && listener.status().stalled());
        assertThat(committed(0)).isLessThan(1);

        acknowledgments.get(12_345L).acknowledge();
        acknowledgments.get(7L).acknowledge();
        awaitCommitted(0, 12_346);
        acknowledgments.get(19_999L).acknowledge();

        awaitCommitted(0, 20_000);
        eventually().until(() -> !listener.status().stalled());
    }

    @BothModels
    void aLateAcknowledgmentDoesNothing(Mode mode) {
        createTopic(1);
        send(0, 0, 1);
        ListenerRuntime listener = start(settings(mode), acknowledging);
        Acknowledgment late = eventually().until(() -> acknowledgments.remove(0L), Objects::nonNull);
        listener.stop().join();
        listener.start();
        eventually().until(() -> acknowledgments.containsKey(0L));

        late.acknowledge();
        listener.stop().join();

        assertThat(committed(0)).isZero();
        assertThat(listener.count(Tally.ABANDONED)).isEqualTo(2);
    }

    @BothModels
    void anOperatorCanSkipAStageThatNeverCompletes(Mode mode) {
        createTopic(1);
        send(0, 0, 2, i -> "key");
        ListenerRuntime listener = start(settings(mode).workers(1), asynchronous);
        CompletableFuture<Void> hung = stage(0);

        listener.skip(partition(0), 0).join();
        stage(1).complete(null);
        hung.completeExceptionally(new IOException());
        catchUp(listener);

        assertThat(handledOffsets()).containsExactly(0L, 1L);
        assertThat(listener.status().busyWorkers()).isZero();
        assertThat(listener.count(Tally.ABANDONED)).as("the overlap is counted").isEqualTo(1);
    }

    @BothModels
    void aStageThatSucceedsWhileAnOperatorWaitsHasSucceeded(Mode mode) {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 2, i -> "key");
        ListenerRuntime listener = start(settings(mode), asynchronous);
        CompletableFuture<Void> slow = stage(0);

        CompletableFuture<Void> answer = listener.deadLetter(partition(0), 0);
        assertThat(handledOffsets()).containsExactly(0L);
        slow.complete(null);

        assertThatThrownBy(answer::join).hasMessageContaining("its call succeeded");
        stage(1).complete(null);
        catchUp(listener);
        assertThat(deadLetters()).isEmpty();
        assertThat(listener.count(Tally.ABANDONED)).isZero();
    }

    @BothModels
    void theStageOfAnInterruptedBatchFinishesNothing(Mode mode) {
        createTopic(1);
        send(0, 0, 3);
        AtomicInteger size = new AtomicInteger();
        RecordHandler swallowing = swallowingAnInterrupt(size);
        ListenerRuntime listener = start(settings(mode).batchMaxSize(3).batchMaxWait(PATIENCE), new RecordHandler() {
            @Override
            public CompletionStage<?> handle(Call call) throws Throwable {
                swallowing.handle(call);
                return CompletableFuture.completedStage(null);
            }

            @Override
            public boolean takesBatches() {
                return true;
            }
        });
        eventually().until(() -> size.get() == 3);

        assertThatThrownBy(listener.skip(partition(0), 0)::join).hasMessageContaining("its call succeeded");

        catchUp(listener);
        assertThat(handledOffsets()).containsExactly(0L, 1L, 2L, 1L, 2L);
    }
}
