package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.SeekTarget;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.apache.kafka.common.header.Headers;
import org.junit.jupiter.api.Test;

class OperationsTest extends ListenerFixture {

    @BothModels
    void aPauseHoldsAcrossARebalanceAndARestart(Mode mode) {
        createTopic(2);
        send(0, 0, 5);
        send(1, 0, 5);
        ListenerRuntime listener = create(settings(mode), recording(), null);
        listener.pause(List.of(partition(0)));
        listener.start();
        awaitCommitted(1, 5);

        ListenerRuntime other = create(settings(mode), recording(), null);
        other.pause();
        other.start();
        other.awaitAssigned(PATIENCE).join();
        other.stop().join();
        listener.stop().join();
        listener.start();
        send(1, 5, 6);
        awaitCommitted(1, 6);

        assertThat(listener.status().partitions().get(0).pauseReason()).isEqualTo(ListenerStatus.PauseReason.USER);
        assertThat(handled).allMatch(seen -> seen.partition() == 1);
        listener.resume(List.of(partition(0)));
        catchUp(listener);
        assertOnceAndInKeyOrder(11);
    }

    @Test
    void aListenerThatPausesItselfGetsNoFurtherRecord() {
        createTopic(1);
        send(0, 0, 5000);
        AtomicReference<ListenerRuntime> self = new AtomicReference<>();
        self.set(create(
                settings(Mode.OWN_THREAD),
                each(seen -> {
                    if (seen.offset() == 3000) {
                        self.get().pause();
                    }
                }),
                null));
        self.get().start();

        awaitCommitted(0, 3001);
        assertThat(handled).hasSize(3001);
        self.get().resume();
        catchUp(self.get());
        assertThat(handledOffsets()).isEqualTo(range(0, 5000));
    }

    @BothModels
    void aRewindReprocessesAndASeekForwardClearsAStuckRecord(Mode mode) {
        createTopic(1);
        send(0, 0, 10, i -> "key");
        ListenerRuntime listener = start(settings(mode), failing(seen -> seen.offset() == 5));
        awaitAttempts(listener, 5, 2);

        assertThat(listener.seek(partition(0), SeekTarget.offset(3)).join()).isEqualTo(3);
        awaitHandled(7);
        assertThat(listener.seek(partition(0), SeekTarget.end()).join()).isEqualTo(10);
        assertThat(committed(0)).isEqualTo(10);
        assertThat(listener.seek(partition(0), SeekTarget.time(Instant.now().plusSeconds(3600)))
                        .join())
                .isEqualTo(10);
        assertThat(handledOffsets()).containsExactly(0L, 1L, 2L, 3L, 4L, 3L, 4L);

        listener.pause();
        assertThat(listener.seek(partition(0), SeekTarget.beginning()).join()).isZero();
        assertThat(committed(0)).isZero();
    }

    @Test
    void requestsThatNameNothingAreRefused() {
        createTopic(1);
        send(0, 0, 3);
        ListenerRuntime listener = create(settings(Mode.OWN_THREAD), recording(), null);
        assertThatThrownBy(listener.skip(partition(0), 0)::join).hasCauseInstanceOf(IllegalStateException.class);
        listener.start();
        catchUp(listener);

        assertThatThrownBy(listener.seek(partition(0), SeekTarget.offset(4))::join)
                .hasCauseInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("from 0 to 3");
        assertThatThrownBy(listener.seek(partition(1), SeekTarget.end())::join).hasMessageContaining("not assigned");
        assertThatThrownBy(listener.skip(partition(0), 1)::join).hasCauseInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> listener.setWorkers(2)).hasMessageContaining("thread-per-consumer");
        assertThatThrownBy(() -> listener.setRateLimit(Double.NaN)).hasMessageContaining("rate-limit");
        assertThat(handled).hasSize(3);
    }

    @BothModels
    void anOperatorGivesUpQueuedWaitingAndRunningRecords(Mode mode) {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 6, i -> "key");
        ListenerRuntime listener = start(settings(mode), each(seen -> {
            if (seen.offset() == 1) {
                throw new IOException("stuck");
            } else if (seen.offset() == 4) {
                gate.await();
            }
        }));
        awaitAttempts(listener, 1, 2);

        listener.skip(partition(0), 3).join();
        listener.deadLetter(partition(0), 1).join();
        awaitAttempts(listener, 4, 1);
        listener.deadLetter(partition(0), 4).join();
        catchUp(listener);

        assertThat(handledOffsets()).containsExactly(0L, 2L, 5L);
        assertThat(deadLetters())
                .extracting(letter -> Seen.text(letter.value()))
                .containsExactly("1", "4");
    }

    @Test
    void thePoolGrowsAndShrinksWithoutARebalance() {
        createTopic(1);
        send(0, 0, 100);
        Semaphore permits = new Semaphore(0);
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY).workers(2), each(seen -> permits.acquire()));
        eventually().until(() -> permits.getQueueLength() == 2);

        listener.setWorkers(9);
        eventually().until(() -> permits.getQueueLength() == 9);
        listener.setWorkers(3);
        permits.release(20);
        awaitHandled(20);
        eventually()
                .until(() -> permits.getQueueLength() == 3 && listener.status().busyWorkers() == 3);
        permits.release(80);
        catchUp(listener);

        assertThat(events.assigned).hasSize(1);
    }

    @BothModels
    void theRateLimitHoldsAndCanBeLifted(Mode mode) {
        createTopic(2);
        send(0, 0, 20_000);
        long start = System.nanoTime();
        ListenerRuntime listener = start(settings(mode).rateLimit(100), recording());

        eventually().until(() -> handled.size() >= 50);
        int count = handled.size();
        assertThat(count).isLessThanOrEqualTo(3 + (int) ((System.nanoTime() - start) / 10_000_000));
        listener.setRateLimit(0);

        catchUp(listener);
        assertOnceAndInKeyOrder(20_000);
    }

    @Test
    void anIdleListenerSaysSo() {
        createTopic(1);

        start(settings(Mode.OWN_THREAD).idleEventInterval(Duration.ofMillis(50)), recording());

        eventually().until(() -> events.idle.stream().anyMatch(partitions -> partitions.contains(partition(0))));
    }

    @Test
    void aWaitThatTimesOutSaysWhatIsMissing() {
        createTopic(1);
        send(0, 0, 2);
        ListenerRuntime listener = start(settings(Mode.OWN_THREAD), failing(seen -> seen.offset() == 1));
        awaitStatus(listener, status -> status.committed() == 1);

        assertThatThrownBy(listener.awaitCaughtUp(Duration.ofMillis(100))::join)
                .hasMessageContaining("is committed up to 1 of 2");
    }

    @BothModels
    void timingsAndSpansCoverEveryAttempt(Mode mode) {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 5000);
        LongAdder timed = new LongAdder();
        Queue<String> ends = new ConcurrentLinkedQueue<>();
        CallObserver observer = new CallObserver() {
            @Override
            public Span attempt(Call call) {
                return span("attempt");
            }

            @Override
            public Span deadLetter(RecordInfo record, String deadLetterTopic, Headers headers) {
                return span("letter");
            }

            private Span span(String name) {
                Thread thread = Thread.currentThread();
                return new Span() {
                    private volatile boolean left;

                    @Override
                    public void leaveThread() {
                        left = Thread.currentThread() == thread;
                    }

                    @Override
                    public void end(Throwable error) {
                        ends.add(name + (left ? "" : " not left") + (error == null ? "" : " failed"));
                    }
                };
            }
        };
        ListenerRuntime listener = ListenerRuntimes.create(
                settings(mode).onFailure(OnFailure.DEAD_LETTER).build(),
                failing(seen -> seen.offset() == 4000),
                new DispatchHooks(
                        null, List.of(), events, (nanos, calls, timestamp, error) -> timed.add(calls), observer));

        listener.start();
        try {
            eventually()
                    .untilAsserted(() -> assertThat(
                                    ends.stream().collect(Collectors.groupingBy(end -> end, Collectors.counting())))
                            .isEqualTo(Map.of("attempt", 4999L, "attempt failed", 3L, "letter", 1L)));
            eventually().until(() -> timed.sum() == 5002);
        } finally {
            listener.stop().join();
        }
    }

    @BothModels
    void skippingOneRecordDoesNotFinishTheRestOfItsBatch(Mode mode) {
        createTopic(1);
        send(0, 0, 10);
        AtomicInteger size = new AtomicInteger();
        ListenerRuntime listener =
                start(settings(mode).batchMaxSize(10).batchMaxWait(PATIENCE), swallowingAnInterrupt(size));
        eventually().until(() -> size.get() == 10);

        assertThatThrownBy(listener.skip(partition(0), 0)::join).hasMessageContaining("its call succeeded");

        catchUp(listener);
        assertThat(handledOffsets().subList(10, handled.size())).isEqualTo(range(1, 10));
    }
}
