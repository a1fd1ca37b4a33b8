package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.SeekTarget;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandOverTest extends ListenerFixture {

    private static final Map<String, String> EAGER =
            Map.of("partition.assignment.strategy", RangeAssignor.class.getName());

    private final AtomicInteger blocked = new AtomicInteger();

    private DispatchSettings.Builder settings(Mode mode, String protocol) {
        return switch (protocol) {
            case "consumer" ->
                mode.settings(kafka.bootstrapServers(), group, Subscription.topics(List.of(topic)))
                        .properties(Map.of("group.protocol", "consumer"));
            case "eager" -> settings(mode).properties(EAGER);
            default -> settings(mode);
        };
    }

    private void block() throws InterruptedException {
        blocked.incrementAndGet();
        gate.await();
    }

    @BothModels
    void aStopWaitsForRunningCallsAndLeavesQueuedRecordsToTheNextOwner(Mode mode) {
        createTopic(1);
        send(0, 0, 100, i -> "key");
        ListenerRuntime first = start(settings(mode).commitInterval(Duration.ofHours(1)), each(seen -> {
            if (seen.offset() == 40) {
                block();
            }
        }));
        eventually().until(() -> blocked.get() == 1);

        CompletableFuture<Void> stopped = first.stop();
        awaitStatus(first, status -> status.pauseReason() == ListenerStatus.PauseReason.REBALANCE);
        assertThat(stopped).isNotDone();
        gate.countDown();
        stopped.join();

        assertThat(committed(0)).isEqualTo(41);
        catchUp(start(settings(mode), recording()));
        assertThat(handledOffsets()).isEqualTo(range(0, 100));
    }

    @BothModels
    void aCallThatOutlastsTheWaitIsInterruptedAndNeverCommitted(Mode mode) {
        createTopic(1);
        send(0, 0, 3, i -> "key");
        AtomicBoolean interrupted = new AtomicBoolean();
        ListenerRuntime listener =
                start(settings(mode).onFailure(OnFailure.SKIP).shutdownWait(Duration.ofMillis(100)), each(seen -> {
                    try {
                        if (seen.offset() == 1) {
                            block();
                        }
                    } catch (InterruptedException swallowed) {
                        interrupted.set(true);
                    }
                }));
        eventually().until(() -> blocked.get() == 1);

        listener.stop().join();

        eventually().untilTrue(interrupted);
        assertThat(committed(0)).isEqualTo(1);
        assertThat(listener.count(Tally.ABANDONED)).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"OWN_THREAD, eager", "POOL_BY_KEY, eager", "POOL_BY_KEY, cooperative", "POOL_BY_KEY, consumer"})
    void theNextOwnerWaitsForRunningCallsAndKeptPartitionsGoOn(Mode mode, String protocol) {
        createTopic(2);
        send(0, 0, 5, i -> "key");
        send(1, 0, 5, i -> "key");
        ListenerRuntime first = start(settings(mode, protocol), each(seen -> block()));
        eventually().until(() -> blocked.get() == (mode == Mode.OWN_THREAD ? 1 : 2));

        ListenerRuntime second = start(settings(mode, protocol), recording());
        eventually()
                .until(() -> first.status().partitions().stream()
                        .anyMatch(status -> status.pauseReason() == ListenerStatus.PauseReason.REBALANCE));
        assertThat(handled).isEmpty();
        gate.countDown();
        second.awaitAssigned(PATIENCE).join();
        send(0, 5, 10, i -> "key");
        send(1, 5, 10, i -> "key");

        awaitCommitted(0, 10);
        awaitCommitted(1, 10);
        assertOnceAndInKeyOrder(20);
        assertThat(first.status().partitions()).hasSize(1);
    }

    @Test
    void aPartitionThatIsLostAndHandedStraightBackWaitsForItsOldCall() {
        createTopic(2);
        send(0, 0, 1);
        try (KafkaProxy proxy = kafka.proxy()) {
            ListenerRuntime listener = start(
                    settings(Mode.POOL_BY_KEY).properties(Map.of("bootstrap.servers", proxy.bootstrapServers())),
                    each(seen -> {
                        if (seen.partition() == 0) {
                            block();
                        }
                    }));
            eventually().until(() -> blocked.get() == 1);

            proxy.on(ApiKeys.HEARTBEAT).times(1).refuse(Errors.ILLEGAL_GENERATION);
            eventually().until(() -> events.assigned.size() == 2);
            send(1, 0, 1);
            awaitCommitted(1, 1);

            assertThat(blocked).hasValue(1);
            assertThat(listener.count(Tally.ABANDONED)).isEqualTo(1);
            gate.countDown();
            catchUp(listener);
            assertThat(blocked).as("the old call's result counts for nothing").hasValue(2);
            listener.stop().join();
        }
    }

    @BothModels
    void aCommitThatFailsDuringARevocationCostsOnlyRepeats(Mode mode) {
        createTopic(2);
        send(0, 0, 5);
        send(1, 0, 5);
        try (KafkaProxy proxy = kafka.proxy()) {
            ListenerRuntime first = start(
                    settings(mode, "eager")
                            .commitInterval(Duration.ofHours(1))
                            .properties(Map.of("bootstrap.servers", proxy.bootstrapServers())),
                    each(seen -> gate.await()));
            awaitCommitted(0, 0);
            awaitCommitted(1, 0);
            gate.countDown();
            awaitHandled(10);
            Fault rebalancing = proxy.on(ApiKeys.OFFSET_COMMIT).times(1).refuse(Errors.REBALANCE_IN_PROGRESS);
            Fault fenced = proxy.on(ApiKeys.OFFSET_COMMIT).times(1).refuse(Errors.ILLEGAL_GENERATION);

            start(settings(mode, "eager"), recording()).awaitAssigned(PATIENCE).join();
            send(0, 5, 6);
            send(1, 5, 6);

            eventually().until(() -> handled.stream().distinct().count() == 12);
            assertThat(rebalancing.hits() + fenced.hits()).isEqualTo(2);
            assertThat(first.state()).isEqualTo(ListenerStatus.State.RUNNING);
            first.stop().join();
        }
    }

    @BothModels
    void aRecordInBackOffIsDeliveredAgainAfterARebalance(Mode mode) {
        createTopic(2);
        send(0, 0, 5, i -> "key");
        send(1, 0, 5, i -> "key");
        DispatchSettings.Retry never =
                new DispatchSettings.Retry(3, Duration.ofHours(1), 1, Duration.ofHours(1), List.of());
        ListenerRuntime first = start(settings(mode, "eager").retry(never), failing(seen -> seen.offset() == 2));
        eventually().until(() -> first.count(Tally.FAILED) == 2);

        // The partition that stays keeps its wait. The other's new owner has a shorter max-delay.
        start(settings(mode, "eager"), recording());
        awaitHandled(7);
        assertThat(first.count(Tally.FAILED)).isEqualTo(2);
        first.stop().join();

        awaitCommitted(0, 5);
        awaitCommitted(1, 5);
        assertOnceAndInKeyOrder(10);
    }

    @Test
    void slowCallsAndRetriesNeverCostMembership() {
        createTopic(1);
        send(0, 0, 1);

        ListenerRuntime listener =
                start(settings(Mode.OWN_THREAD).properties(Map.of("max.poll.interval.ms", 1000)), each(seen -> {
                    Thread.sleep(seen.attempt() == 1 ? 1300 : 0);
                    if (seen.attempt() < 10) {
                        throw new IOException();
                    }
                }));
        catchUp(listener);

        assertThat(handled).extracting(Seen::attempt).containsExactly(10);
        assertThat(events.revoked).isEmpty();
    }

    @BothModels
    void churnLeaksNoCapacityAndNeverCommitsBeyondTheLog(Mode mode) {
        createTopic(4);
        IntStream.range(0, 4).forEach(partition -> kafka.commit(group, partition(partition), 0));
        Supplier<DispatchSettings.Builder> small = () -> settings(mode, "eager")
                .workers(4)
                .maxBufferedBytes(64 * 1024)
                .commitInterval(Duration.ZERO)
                .properties(Map.of("auto.offset.reset", "none"));
        RecordHandler uneven = each(seen -> LockSupport.parkNanos(seen.offset() % 7 * 100_000));
        ListenerRuntime steady = start(small.get(), uneven);

        for (int round = 0; round < 6; round++) {
            int from = round * 100;
            IntStream.range(0, 4).forEach(partition -> send(partition, from, from + 100, i -> "key" + i % 9));
            ListenerRuntime visitor = start(small.get(), uneven);
            visitor.awaitAssigned(PATIENCE).join();
            visitor.stop().join();
        }
        IntStream.range(0, 4).forEach(partition -> awaitCommitted(partition, 600));

        assertOnceAndInKeyOrder(2400);
        eventually().untilAsserted(() -> {
            ListenerStatus status = steady.status();
            assertThat(status.unfinishedRecords()).isZero();
            assertThat(status.busyWorkers()).isZero();
            assertThat(status.bufferedBytes() - status.members().get(0).engine().bufferedBytes())
                    .isZero();
        });
    }

    @Test
    void withOneKeyFailingForGoodRollingRestartsRepeatNothing() {
        createTopic(1);
        RecordHandler handler = each(seen -> {
            if (seen.key().equals("key3")) {
                throw new IOException();
            }
            LockSupport.parkNanos(200_000);
        });
        ListenerRuntime current = start(settings(Mode.POOL_BY_KEY), handler);

        for (int round = 0; round < 3; round++) {
            int sent = (round + 1) * 10_000;
            send(0, sent - 10_000, sent, i -> "key" + i % 50);
            eventually().until(() -> handled.size() > sent - 8000);
            ListenerRuntime next = start(settings(Mode.POOL_BY_KEY), handler);
            current.stop().join();
            current = next;
        }
        awaitHandled(29_400);
        current.stop().join();

        assertOnceAndInKeyOrder(29_400);
        assertThat(committed(0)).isEqualTo(3);
        handled.clear();
        catchUp(start(settings(Mode.POOL_BY_KEY), recording()));
        assertThat(handledOffsets())
                .isEqualTo(LongStream.range(0, 600).map(i -> 3 + 50 * i).boxed().toList());
    }

    @Test
    void dispatchStopsBeforeTheMarksOutgrowACommitAndSoDoesFetching() {
        createTopic(1);
        send(0, 0, 150_000, i -> i % 2 == 0 ? "stuck" + i / 2 % 1000 : "key" + i);
        ListenerRuntime first =
                start(settings(Mode.POOL_BY_KEY), failing(seen -> seen.key().startsWith("stuck")));

        eventually()
                .until(() -> first.status().problems().stream()
                        .anyMatch(problem -> problem.contains("more than 100 keys are stuck")));
        assertThat(first.status().partitions().get(0).pauseReason())
                .isIn(ListenerStatus.PauseReason.TOO_FAR_AHEAD, ListenerStatus.PauseReason.CIRCUIT_BREAKER);
        assertThat(first.status().unfinishedRecords()).isLessThan(30_000);
        first.stop().join();

        assertThat(kafka.committed(group).get(partition(0)).metadata().length()).isBetween(3800, 4096);
        catchUp(start(settings(Mode.POOL_BY_KEY), recording()));
        assertOnceAndInKeyOrder(150_000);
    }

    @Test
    void metadataThatTheBrokerRefusesIsShrunk() {
        createTopic(1);
        send(0, 0, 4000, i -> i % 2 == 0 ? "stuck" : "key" + i);
        try (KafkaProxy proxy = kafka.proxy()) {
            ListenerRuntime listener = start(
                    settings(Mode.POOL_BY_KEY)
                            .commitInterval(Duration.ofHours(1))
                            .properties(Map.of("bootstrap.servers", proxy.bootstrapServers())),
                    each(seen -> {
                        gate.await();
                        if (seen.offset() == 10) {
                            throw new IOException();
                        }
                    }));
            awaitCommitted(0, 0);
            gate.countDown();
            awaitHandled(2005);
            proxy.on(ApiKeys.OFFSET_COMMIT).times(1).refuse(Errors.OFFSET_METADATA_TOO_LARGE);

            listener.stop().join();
        }

        assertThat(committed(0)).isEqualTo(10);
        assertThat(kafka.committed(group).get(partition(0)).metadata().length()).isBetween(300, 400);
    }

    @BothModels
    void rebalanceListenersSeekBeforeTheFirstRecordAndHearOfTheStop(Mode mode) {
        createTopic(2);
        send(0, 0, 10);
        send(1, 0, 10);
        Queue<Object> heard = new ConcurrentLinkedQueue<>();
        ListenerRuntime listener = start(settings(mode), recording(), new RebalanceListener() {
            @Override
            public void onAssigned(String listenerId, Map<TopicPartition, Long> positions, Seeks seeks) {
                heard.addAll(positions.entrySet());
                positions
                        .keySet()
                        .forEach(partition -> seeks.seek(
                                partition, partition.partition() == 0 ? SeekTarget.offset(8) : SeekTarget.end()));
            }

            @Override
            public void onRevoked(String listenerId, Set<TopicPartition> partitions) {
                heard.add(partitions);
            }
        });

        catchUp(listener);
        listener.stop().join();

        assertThat(handledOffsets()).containsExactlyInAnyOrder(8L, 9L);
        assertThat(heard)
                .containsExactlyInAnyOrder(
                        Map.entry(partition(0), 0L), Map.entry(partition(1), 0L), Set.of(partition(0), partition(1)));
    }

    @BothModels
    void aStopCommitsNothingOfAnInterruptedBatch(Mode mode) {
        createTopic(8);
        IntStream.range(0, 8).forEach(partition -> send(partition, 0, 5));
        AtomicInteger size = new AtomicInteger();
        ListenerRuntime listener = start(
                settings(mode).batchMaxSize(40).batchMaxWait(PATIENCE).shutdownWait(Duration.ofMillis(100)),
                swallowingAnInterrupt(size));
        eventually().until(() -> size.get() == 40);

        listener.stop().join();

        assertThat(kafka.committed(group).values())
                .extracting(OffsetAndMetadata::offset)
                .containsOnly(0L);
    }

    @Test
    void aBlockedRebalanceListenerIsAStall() {
        createTopic(1);
        Semaphore permit = new Semaphore(0);
        ListenerRuntime listener = start(
                settings(Mode.OWN_THREAD).stallTimeout(Duration.ofMillis(100)), recording(), new RebalanceListener() {
                    @Override
                    public void onAssigned(String listenerId, Map<TopicPartition, Long> positions, Seeks seeks) {
                        permit.acquireUninterruptibly();
                    }
                });

        assertThat(awaitStatus(listener, ListenerStatus.Partition::stalled)
                        .oldest()
                        .lastError()
                        .message())
                .contains("rebalance listener");
        permit.release();

        eventually().until(() -> !listener.status().stalled());
    }
}
