package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.OnFailure;
import io.penstock.listener.UnbindableRecordException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tells bad records from a dependency that is down, with the default retry and breaker settings. */
class OutageTest extends ListenerFixture {

    private final LongAdder failures = new LongAdder();

    @Override
    DispatchSettings.Builder settings(Mode mode) {
        return super.settings(mode).retry(DispatchSettings.Retry.DEFAULT);
    }

    private RecordHandler down(Predicate<Seen> when, Supplier<Exception> error) {
        return each(seen -> {
            if (gate.getCount() > 0 && when.test(seen)) {
                failures.increment();
                throw error.get();
            }
        });
    }

    @Test
    void badRecordsAmongGoodOnesAllBecomeLettersThoughTrafficHasEnded() {
        createTopic(3);
        createDeadLetterTopic();
        kafka.sendAll(IntStream.range(0, 10_000)
                .mapToObj(i -> record(i % 3, "key" + i, String.valueOf(i)))
                .toList());
        // With this interval, one record that the breaker held back would fail the test.
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY)
                        .onFailure(OnFailure.DEAD_LETTER)
                        .breaker(new DispatchSettings.Breaker(true, 5, Duration.ofHours(1), List.of())),
                failing(seen -> seen.value().endsWith("99")));

        catchUp(listener);

        assertThat(deadLetters()).hasSize(100);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(300);
    }

    @Test
    void theRecordsOfOneBadKeyAllBecomeLettersThoughTheOtherKeysFinishedFirst() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 3000, i -> i % 30 == 0 ? "bad" : "key" + i);
        ListenerRuntime listener = start(
                super.settings(Mode.POOL_BY_KEY)
                        .onFailure(OnFailure.DEAD_LETTER)
                        .breaker(new DispatchSettings.Breaker(true, 5, Duration.ofHours(1), List.of())),
                failing(seen -> seen.key().equals("bad")));

        catchUp(listener);

        assertThat(deadLetters()).hasSize(100);
        assertThat(listener.count(Tally.FAILED)).isEqualTo(300);
        assertThat(listener.status().breakerOpen()).isFalse();
    }

    @BothModels
    void aRecordThatHasFailedForLongIsStillProbedBesideOneThatHasJustBegun(Mode mode) {
        createTopic(2);
        send(0, 0, 1);
        // The previous owner has left a thousand attempts behind.
        Marks failedOften =
                new Marks(0, 1, 0, new long[] {0}, List.of(), 0, List.of(new Marks.Retry(0, 1000, 0)), List.of());
        OffsetAndMetadata commit = new Progress(new Position(0, 0), failedOften)
                .toCommit(kafka.describe(topic).topicId(), 4096);
        kafka.admin()
                .alterConsumerGroupOffsets(group, Map.of(partition(0), commit))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join();
        send(1, 0, 1);
        ListenerRuntime listener = start(super.settings(mode), each(seen -> {
            if (seen.partition() == 1 || gate.getCount() > 0) {
                throw new ConnectException();
            }
        }));
        eventually().until(() -> listener.status().breakerOpen());

        gate.countDown();

        awaitCommitted(0, 1);
        assertThat(handled).singleElement().matches(seen -> seen.attempt() > 1000);
    }

    @Test
    void recordsWhoseDependencyIsUnreachableAreKeptWhileOthersSucceed() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 600);
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY).onFailure(OnFailure.DEAD_LETTER),
                down(seen -> seen.offset() % 2 == 0, ConnectException::new));

        awaitHandled(300);
        // Each success closes the breaker, so the kept records go on using up attempts.
        for (int offset = 601; failures.sum() < 300 * 4; offset += 2) {
            send(0, offset - 1, offset + 1);
            awaitHandled(offset / 2 + 1);
        }
        gate.countDown();
        catchUp(listener);

        assertThat(deadLetters()).isEmpty();
        assertOnceAndInKeyOrder((int) kafka.endOffset(partition(0)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whereMostRecordsFailTheHealthyOnesAreNotHeldToThePaceOfProbes(boolean recognised) {
        createTopic(4);
        createDeadLetterTopic();
        kafka.sendAll(IntStream.range(0, 8000)
                .mapToObj(i -> record(i % 4, "key" + i, String.valueOf(i)))
                .toList());
        // No retry comes within the test, so each failure is a first attempt.
        Duration hour = Duration.ofHours(1);
        start(
                settings(Mode.POOL_BY_KEY)
                        .onFailure(OnFailure.DEAD_LETTER)
                        .retry(new DispatchSettings.Retry(3, hour, 1, hour, List.of())),
                down(
                        seen -> Integer.parseInt(seen.value()) % 100 < 90,
                        recognised ? ConnectException::new : IllegalStateException::new));

        awaitHandled(800);

        assertThat(failures.sum()).isLessThanOrEqualTo(7200);
    }

    @Test
    void aPlannedWaitIsNoStallForTheRestOfTheBatchEither() {
        createTopic(1);
        send(0, 0, 100, i -> "key" + i % 4);
        Duration delay = Duration.ofMinutes(2);
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY)
                        .stallTimeout(Duration.ofMillis(500))
                        .retry(new DispatchSettings.Retry(3, delay, 2, delay, List.of())),
                batches(batch -> {
                    if (batch.stream().anyMatch(seen -> seen.offset() == 1)) {
                        throw new IllegalStateException();
                    }
                }));
        awaitHandled(75);

        awaitStatus(listener, status -> status.oldest().sinceFirstAttempt().toMillis() > 1500 && !status.stalled());
    }

    @ParameterizedTest
    @EnumSource(
            value = OnFailure.class,
            names = {"RETRY", "DEAD_LETTER"})
    void aDependencyThatIsDownIsOnlyProbedAndItsReturnIsNoticed(OnFailure onFailure) {
        createTopic(3);
        createDeadLetterTopic();
        IntStream.range(0, 3).forEach(partition -> send(partition, 0, 10_000));
        ListenerRuntime listener = start(
                settings(Mode.POOL_BY_KEY).workers(64).onFailure(onFailure),
                down(seen -> true, onFailure == OnFailure.RETRY ? IllegalStateException::new : ConnectException::new));

        eventually().until(() -> listener.status().breakerOpen());
        long before = failures.sum();
        eventually().until(() -> failures.sum() >= before + 10);
        assertThat(failures.sum()).isLessThan(400);
        gate.countDown();
        catchUp(listener);

        assertOnceAndInKeyOrder(30_000);
        assertThat(listener.status().breakerOpen()).isFalse();
    }

    @BothModels
    void aRunInWhichNothingBindsIsNotSkippedButShowsAsAStall(Mode mode) {
        createTopic(1);
        send(0, 0, 300);
        ListenerRuntime listener = start(
                settings(mode).onFailure(OnFailure.SKIP).stallTimeout(Duration.ofMillis(300)),
                down(seen -> true, () -> new UnbindableRecordException("not JSON", null)));

        eventually()
                .until(() -> listener.status().stalled() && listener.status().breakerOpen());
        gate.countDown();
        catchUp(listener);

        assertThat(listener.count(Tally.SKIPPED)).isEqualTo(20);
        assertThat(handled).hasSize(280);
    }

    @BothModels
    void aWaitThatTheUserPlannedIsNoStall(Mode mode) {
        createTopic(2);
        send(0, 0, 1);
        Duration delay = Duration.ofMinutes(2);
        ListenerRuntime listener = start(
                settings(mode)
                        .stallTimeout(Duration.ofMillis(200))
                        .retry(new DispatchSettings.Retry(3, delay, 2, delay, List.of())),
                failing(seen -> true));
        awaitStatus(
                listener, status -> status.oldest() != null && status.oldest().lastError() != null);

        awaitStatus(listener, status -> status.oldest().sinceFirstAttempt().toMillis() > 1000 && !status.stalled());

        assertThat(listener.status().stalled()).isFalse();
    }
}
