package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A stuck key holds back only itself, and its attempts outlive its owner. */
class ParkedKeyTest extends ListenerFixture {

    private final LongAdder others = new LongAdder();

    /** Only the stuck keys' records are kept in {@link #handled}. */
    private RecordHandler stuckWhile(BooleanSupplier broken) {
        return call -> {
            Seen seen = Seen.of(call, 0);
            if (!seen.key().startsWith("stuck")) {
                others.increment();
            } else if (broken.getAsBoolean()) {
                throw new IllegalStateException("stuck");
            } else {
                handled.add(seen);
            }
            return null;
        };
    }

    private void awaitOthers(long count) {
        eventually().untilAsserted(() -> assertThat(others.sum()).isEqualTo(count));
    }

    @Test
    void anyNumberOfRecordsPassAStuckKeyWhoseOwnFollowOnceAndInOrderAfterARestart() {
        createTopic(1);
        send(0, 0, 400_000, i -> i % 10 == 0 ? "stuck" : "key" + i % 1000);
        ListenerRuntime first = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> true));

        awaitOthers(360_000);
        ListenerStatus.Partition status = awaitStatus(first, partition -> partition.lag() == 40_000);
        assertThat(status.parkedKeys()).isEqualTo(1);
        first.stop().join();
        catchUp(start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> false)));

        assertThat(handledOffsets())
                .isEqualTo(LongStream.range(0, 40_000).map(i -> 10 * i).boxed().toList());
        assertThat(others.sum()).isEqualTo(360_000);
        eventually()
                .until(() -> kafka.committed(group).get(partition(0)).metadata().isEmpty());
    }

    @ParameterizedTest
    @ValueSource(longs = {2 << 20, 64 << 20})
    void aHundredStuckKeysWithMostOfTheTrafficLetTheRestPassAndCatchUpInPlace(long budget) {
        createTopic(1);
        send(0, 0, 60_000, i -> i % 20 == 19 ? "key" + i : "stuck" + i / 20 % 100);
        ListenerRuntime listener =
                start(settings(Mode.POOL_BY_KEY).maxBufferedBytes(budget), stuckWhile(() -> gate.getCount() > 0));

        eventually().until(() -> {
            assertThat(listener.status().bufferedBytes()).isLessThan(2 * budget);
            return others.sum() == 3000;
        });
        assertThat(listener.status().partitions().get(0).parkedKeys()).isEqualTo(100);
        listener.stop().join();
        listener.start();
        send(0, 60_000, 60_001);
        awaitOthers(3001);
        gate.countDown();
        catchUp(listener);

        assertOnceAndInKeyOrder(57_000);
        assertThat(others.sum()).isEqualTo(3001);
    }

    @Test
    void otherKeysGoOnWhileMoreKeysCatchUpThanThereAreWorkers() {
        createTopic(1);
        send(0, 0, 60_000, i -> i % 2 == 0 ? "stuck" + i / 2 % 30 : "key" + i);
        AtomicBoolean healed = new AtomicBoolean();
        RecordHandler handler = stuckWhile(() -> !healed.get());
        start(settings(Mode.POOL_BY_KEY).workers(2), call -> {
            // At this pace the catching up lasts longer than the test waits.
            gate.await(healed.get() ? 20 : 0, TimeUnit.MILLISECONDS);
            return handler.handle(call);
        });
        awaitOthers(30_000);
        healed.set(true);
        eventually().until(() -> handled.size() > 100);

        send(0, 60_000, 60_001);

        awaitOthers(30_001);
    }

    @Test
    void retriesThatFailSlowlyLeaveHalfTheWorkersToTheOtherKeys() {
        createTopic(1);
        send(0, 0, 10, i -> "stuck" + i);
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY).workers(4), each(seen -> {
            if (seen.attempt() > 1) {
                gate.await();
            } else if (seen.key().startsWith("stuck")) {
                throw new java.net.SocketTimeoutException();
            }
        }));
        eventually()
                .until(() ->
                        listener.count(Tally.FAILED) == 10 && listener.status().busyWorkers() == 2);

        send(0, 10, 110);

        awaitHandled(100);
        gate.countDown();
        awaitHandled(110);
    }

    @Test
    void aKeyWhoseCallHangsIsParkedToo() {
        createTopic(1);
        send(0, 0, 100_000, i -> i % 2 == 0 ? "stuck" : "key" + i);
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY), each(seen -> {
            if (seen.offset() == 0) {
                gate.await();
            }
        }));

        awaitHandled(50_000);
        gate.countDown();
        catchUp(listener);

        assertOnceAndInKeyOrder(100_000);
    }

    @ParameterizedTest
    @EnumSource(
            value = Mode.class,
            names = {"OWN_THREAD", "POOL_UNORDERED"})
    void anOwnerWithAnotherOrderingDeliversExactlyTheParkedRecords(Mode mode) {
        createTopic(1);
        send(0, 0, 60_000, i -> i % 2 == 0 ? "stuck" : "key" + i);
        ListenerRuntime first = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> true));
        awaitOthers(30_000);
        first.stop().join();

        catchUp(start(settings(mode), stuckWhile(() -> false)));

        assertThat(handledOffsets().stream().sorted().toList())
                .isEqualTo(LongStream.range(0, 30_000).map(i -> 2 * i).boxed().toList());
        assertThat(others.sum()).isEqualTo(30_000);
    }

    @Test
    void aRecordSkippedBehindAStuckOneStaysSkippedWhenItsKeyIsParked() {
        createTopic(1);
        send(0, 0, 5, i -> "stuck");
        ListenerRuntime first = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> true));
        awaitAttempts(first, 0, 2);
        first.skip(partition(0), 3).join();
        send(0, 5, 60_005, i -> i % 2 == 0 ? "stuck" : "key" + i);
        awaitOthers(30_000);
        first.stop().join();

        catchUp(start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> false)));

        assertOnceAndInKeyOrder(30_004);
        assertThat(handledOffsets()).startsWith(0L, 1L, 2L, 4L, 6L);
    }

    @BothModels
    void attemptsAndTheDueTimeSurviveADeploy(Mode mode) {
        createTopic(1);
        send(0, 0, 2, i -> "stuck");
        Duration hours = Duration.ofHours(2);
        DispatchSettings.Retry retry = new DispatchSettings.Retry(5, Duration.ofMillis(1), 1e9, hours, List.of());
        ListenerRuntime first = start(settings(mode).retry(retry), stuckWhile(() -> true));
        eventually().until(() -> first.count(Tally.FAILED) == 2);
        first.stop().join();

        ListenerRuntime second = start(settings(mode).retry(retry), stuckWhile(() -> false));
        ListenerStatus.Partition waiting = awaitStatus(
                second,
                status -> status.oldest() != null
                        && status.oldest().sinceFirstAttempt().toMillis() > 500);
        assertThat(waiting.oldest().attempts()).isEqualTo(2);
        assertThat(handled).isEmpty();
        second.stop().join();

        // A deploy that shortens max-delay shortens the wait.
        catchUp(start(settings(mode), stuckWhile(() -> false)));
        assertThat(handled).extracting(Seen::attempt).containsExactly(3, 1);
    }

    @Test
    void aMemberThatCannotReadVersionTwoRepeatsRecordsAndLosesNone() {
        createTopic(1);
        send(0, 0, 60_000, i -> i % 2 == 1 ? "stuck" : "key" + i);
        ListenerRuntime first = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> true));
        awaitOthers(30_000);
        first.stop().join();

        // Such a member takes text without its own prefix for foreign, and delivers all from the committed offset on.
        OffsetAndMetadata commit = kafka.committed(group).get(partition(0));

        assertThat(commit.metadata()).startsWith("~penstock2:");
        assertThat(commit.offset()).isEqualTo(1);
    }

    @Test
    void whenRetentionOvertakesAParkedKeyTheRecordsThatAreLeftFollowWhateverTheResetPolicy() throws Exception {
        createTopic(1);
        send(0, 0, 60_000, i -> i % 2 == 0 ? "stuck" : "key" + i);
        ListenerRuntime first = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> true));
        awaitOthers(30_000);
        first.stop().join();
        kafka.admin()
                .deleteRecords(Map.of(partition(0), RecordsToDelete.beforeOffset(40_000)))
                .all()
                .get();
        send(0, 60_000, 60_010);

        ListenerRuntime second = start(
                settings(Mode.POOL_BY_KEY).properties(Map.of("auto.offset.reset", "latest")), stuckWhile(() -> false));
        catchUp(second);

        assertThat(handledOffsets())
                .isEqualTo(
                        LongStream.range(20_000, 30_000).map(i -> 2 * i).boxed().toList());
        assertThat(others.sum()).isEqualTo(30_010);
        assertThat(second.count(Tally.EXPIRED)).isEqualTo(40_000);
    }

    @Test
    void healthWarnsBeforeRetentionOvertakesAStuckRecord() {
        topic = kafka.createTopic(
                1, Map.of("retention.ms", String.valueOf(Duration.ofHours(10).toMillis())));
        long sixHoursAgo = System.currentTimeMillis() - Duration.ofHours(6).toMillis();
        kafka.sendAll(List.of(new ProducerRecord<>(topic, 0, sixHoursAgo, "stuck".getBytes(UTF_8), new byte[1])));
        ListenerRuntime listener = start(settings(Mode.POOL_BY_KEY), stuckWhile(() -> gate.getCount() > 0));

        eventually()
                .untilAsserted(() -> assertThat(listener.status().warnings())
                        .singleElement()
                        .asString()
                        .contains(topic + "-0@0", "retention of 10h"));
    }
}
