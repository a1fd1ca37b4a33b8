package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The log changes under a tracker that holds unfinished records. */
class ChangingLogTest extends ListenerFixture {

    private final KafkaProxy proxy = kafka.proxy();

    @Override
    @AfterEach
    void stopListeners() {
        super.stopListeners();
        proxy.close();
    }

    private DispatchSettings.Builder proxied(Mode mode) {
        return settings(mode)
                .properties(Map.of("bootstrap.servers", proxy.bootstrapServers(), "fetch.max.wait.ms", 20));
    }

    @Tag("long")
    @Test
    void afterATruncationUnfinishedRecordsBelowTheCutSurviveAndThoseAboveAreReadAgain() {
        try (KafkaCluster own = KafkaCluster.builder().start();
                KafkaProxy front = own.proxy()) {
            topic = own.createTopic(1);
            own.sendNumbers(partition(0), 0, 10);
            ListenerRuntime listener = start(
                    settings(Mode.POOL_BY_KEY).properties(Map.of("bootstrap.servers", front.bootstrapServers())),
                    failing(seen -> seen.offset() == 2 && gate.getCount() > 0));
            awaitHandled(9);
            handled.clear();

            // A restart begins a new leader epoch, and the proxy makes the old one end early, however often it is
            // asked.
            front.on(ApiKeys.OFFSET_FOR_LEADER_EPOCH)
                    .rewrite(
                            OffsetForLeaderEpochResponseData.class,
                            response -> response.topics()
                                    .forEach(answer -> answer.partitions()
                                            .get(0)
                                            .setErrorCode((short) 0)
                                            .setLeaderEpoch(0)
                                            .setEndOffset(6)));
            own.broker(1).restart();
            awaitHandled(4);
            gate.countDown();
            catchUp(listener);
            listener.stop().join();
        }

        assertThat(handledOffsets()).containsExactlyInAnyOrder(2L, 6L, 7L, 8L, 9L);
    }

    private Uuid topicId() {
        return kafka.describe(topic).topicId();
    }

    @BothModels
    void aResetBackwardsClearsWhatWasTracked(Mode mode) {
        createTopic(1);
        send(0, 0, 5, i -> "key");
        ListenerRuntime listener = start(proxied(mode), recording());
        catchUp(listener);

        proxy.on(ApiKeys.FETCH)
                .times(1)
                .rewrite(
                        FetchResponseData.class,
                        response -> response.setResponses(List.of(new FetchResponseData.FetchableTopicResponse()
                                .setTopicId(topicId())
                                .setPartitions(List.of(new FetchResponseData.PartitionData()
                                        .setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code()))))));

        awaitHandled(10);
        assertThat(handledOffsets().subList(5, 10)).isEqualTo(range(0, 5));
    }

    @BothModels
    void aStoredOffsetBeyondTheLogIsReplaced(Mode mode) {
        createTopic(1);
        send(0, 0, 5);
        kafka.commit(group, partition(0), 1000);

        start(settings(mode).properties(Map.of("auto.offset.reset", "latest")), recording());

        awaitCommitted(0, 5);
    }

    @BothModels
    void aTopicThatIsCreatedAgainInheritsNothing(Mode mode) {
        createTopic(1);
        send(0, 0, 10);
        ListenerRuntime listener = start(
                settings(mode).properties(Map.of("metadata.max.age.ms", 100)),
                failing(seen -> seen.value().equals("7")));
        awaitAttempts(listener, 7, 1);

        kafka.deleteTopic(topic);
        kafka.createTopic(new NewTopic(topic, 1, (short) 1));
        try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of())) {
            IntStream.range(0, 12).forEach(i -> producer.send(record(0, "key", "new")));
        }

        awaitCommitted(0, 12);
        assertThat(handled)
                .filteredOn(seen -> seen.value().equals("new"))
                .extracting(Seen::offset)
                .isEqualTo(range(0, 12));
    }

    @Test
    void theCommitPassesOffsetsThatCompactionHasRemoved() {
        topic = kafka.createTopic(
                1, Map.of("cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0.01"));
        send(0, 0, 100, i -> i % 10 == 0 ? "kept" + i : "overwritten");
        AtomicInteger round = new AtomicInteger();

        eventually().until(() -> {
            kafka.send(topic, "overwritten", "rolls the segment");
            handled.clear();
            ListenerRuntime listener = start(
                    Mode.POOL_BY_KEY.settings(
                            kafka.bootstrapServers(),
                            group + round.incrementAndGet(),
                            Subscription.manual(List.of(partition(0)))),
                    recording());
            catchUp(listener);
            listener.stop().join();
            return !handledOffsets().contains(1L);
        });

        assertThat(handledOffsets()).contains(0L, 10L, 90L);
        assertThat(kafka.committed(group + round.get(), partition(0))).isEqualTo(kafka.endOffset(partition(0)));
    }
}
