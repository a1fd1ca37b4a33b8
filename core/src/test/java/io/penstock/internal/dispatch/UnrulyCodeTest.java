package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.RecordInfo;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.TopicPartition;

/** What a listener and its hooks throw, or leave behind, changes nothing for any record. */
class UnrulyCodeTest extends ListenerFixture {

    private static final class Unprintable extends RuntimeException {

        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new IllegalStateException("no message");
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable, R> R sneak(Throwable error) throws T {
        throw (T) error;
    }

    @BothModels
    void everyHookMayThrowAnything(Mode mode) {
        createTopic(1);
        send(0, 0, 3, i -> "key");
        List<Throwable> errors = List.of(new IOException(), new NoClassDefFoundError(), new Unprintable());
        AtomicInteger turn = new AtomicInteger();
        Runnable unruly = () -> sneak(errors.get(turn.getAndIncrement() % errors.size()));
        CallObserver.Span span = new CallObserver.Span() {
            @Override
            public void leaveThread() {
                unruly.run();
            }

            @Override
            public void end(Throwable error) {
                unruly.run();
            }
        };
        CallObserver observer = new CallObserver() {
            @Override
            public Span attempt(Call call) {
                return call.info(0).attempt() == 2 ? sneak(new IOException()) : span;
            }

            @Override
            public Span deadLetter(
                    RecordInfo record, String deadLetterTopic, org.apache.kafka.common.header.Headers headers) {
                return span;
            }
        };
        createDeadLetterTopic();
        FailurePolicy policy = failure -> failure.record().attempt() <= errors.size()
                ? sneak(errors.get(failure.record().attempt() - 1))
                : FailurePolicy.Decision.deadLetter();
        RebalanceListener rebalances = new RebalanceListener() {
            @Override
            public void onRevoked(String listenerId, Set<TopicPartition> partitions) {
                throw new Unprintable();
            }
        };
        ListenerRuntime listener = ListenerRuntimes.create(
                settings(mode).build(),
                each(seen -> {
                    if (seen.offset() == 1) {
                        throw new Unprintable();
                    }
                }),
                new DispatchHooks(
                        policy,
                        List.of(rebalances),
                        new RecordedEvents(unruly::run),
                        (nanos, calls, timestamp, error) -> unruly.run(),
                        observer));
        listener.start();
        try {
            catchUp(listener);
        } finally {
            listener.stop().join();
        }

        assertThat(handledOffsets()).containsExactly(0L, 2L);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(4);
        assertThat(deadLetters()).hasSize(1);
        assertThat(listener.state()).isEqualTo(ListenerStatus.State.STOPPED);
    }

    @BothModels
    void eachCallStartsWithoutTheInterruptThatTheLastOneLeft(Mode mode) {
        createTopic(1);
        send(0, 0, 5000, i -> "key");
        LongAdder interrupted = new LongAdder();

        catchUp(start(settings(mode), each(seen -> {
            interrupted.add(Thread.currentThread().isInterrupted() ? 1 : 0);
            Thread.currentThread().interrupt();
        })));

        assertThat(interrupted.sum()).isZero();
        assertOnceAndInKeyOrder(5000);
    }

    @BothModels
    void aCallThatIgnoresAnOperatorsInterruptAndSucceedsLeavesNoLetter(Mode mode) {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 2, i -> "key");
        CompletableFuture<Void> query = new CompletableFuture<>();
        ListenerRuntime listener = start(settings(mode), each(seen -> {
            gate.countDown();
            query.join();
        }));
        eventually().until(() -> gate.getCount() == 0);

        CompletableFuture<Void> answer = listener.deadLetter(partition(0), 0);
        query.complete(null);

        assertThatThrownBy(answer::join)
                .hasCauseInstanceOf(IllegalStateException.class)
                .hasMessageContaining("its call succeeded");
        catchUp(listener);
        assertThat(handledOffsets()).containsExactly(0L, 1L);
        assertThat(deadLetters()).isEmpty();
    }
}
