package io.penstock.internal.engine;

import static io.penstock.internal.engine.ScriptedEngine.P0;
import static io.penstock.internal.engine.ScriptedEngine.P1;
import static io.penstock.internal.engine.ScriptedEngine.TOPIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.wire.Api;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class EpochGroupStepsTest {

    private final ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g", "group.protocol", "consumer"))
            .subscribe(Subscription.topics(List.of(TOPIC)));

    /** Answers the next heartbeat, and returns it. */
    private ConsumerGroupHeartbeatRequestData target(int epoch, Integer... partitions) {
        var topic = new ConsumerGroupHeartbeatResponseData.TopicPartitions()
                .setTopicId(engine.topicId)
                .setPartitions(List.of(partitions));
        return answer(new ConsumerGroupHeartbeatResponseData()
                .setMemberEpoch(epoch)
                .setHeartbeatIntervalMs(5000)
                .setAssignment(new ConsumerGroupHeartbeatResponseData.Assignment().setTopicPartitions(List.of(topic))));
    }

    private ConsumerGroupHeartbeatRequestData answer(ConsumerGroupHeartbeatResponseData response) {
        engine.pass(5000);
        return engine.answer(Api.CONSUMER_GROUP_HEARTBEAT, response).body(ConsumerGroupHeartbeatRequestData.class);
    }

    @Test
    void acknowledgesARevocationOnlyWhenTheCallerHasLetGo() {
        assertThat(target(1, 0, 1).topicPartitions()).isEmpty();
        target(1, 0);
        assertThat(engine.events).containsExactly("assigned [0, 1]", "revoking [1]");
        assertThat(target(1, 0).topicPartitions().get(0).partitions()).containsExactlyInAnyOrder(0, 1);

        engine.handOver.complete(null);
        // This one left before the hand-over ended.
        target(1, 0);

        assertThat(target(1, 0).topicPartitions().get(0).partitions()).containsExactly(0);
    }

    @Test
    void aFencedMemberJoinsAgainUnderTheSameIdWithNothing() {
        String id = target(1, 0, 1).memberId();
        answer(new ConsumerGroupHeartbeatResponseData().setErrorCode(Errors.FENCED_MEMBER_EPOCH.code()));
        engine.handOver.complete(null);
        engine.run();

        ConsumerGroupHeartbeatRequestData rejoin = target(2, 0);

        assertThat(engine.events).containsExactly("assigned [0, 1]", "lost [0, 1]", "assigned [0]");
        assertThat(rejoin.memberId()).isEqualTo(id);
        assertThat(rejoin.memberEpoch()).isZero();
        assertThat(rejoin.topicPartitions()).isEmpty();
    }

    @Test
    void partitionsAreKeptForAsLongAsTheBrokersSessionTimeoutSays() {
        target(1, 0, 1);
        var timeout = new DescribeConfigsResponseData.DescribeConfigsResourceResult()
                .setName("consumer.session.timeout.ms")
                .setValue("120000");
        engine.answer(
                Api.DESCRIBE_CONFIGS,
                new DescribeConfigsResponseData()
                        .setResults(List.of(
                                new DescribeConfigsResponseData.DescribeConfigsResult().setConfigs(List.of(timeout)))));

        engine.pass(110_000);
        assertThat(engine.events).containsExactly("assigned [0, 1]");

        engine.pass(10_000);
        assertThat(engine.events).endsWith("lost [0, 1]");
    }

    @Test
    void aMemberThatMayNotReadTheSessionTimeoutStopsAtKafkasDefaultAndResumesInItsEpoch() {
        target(7, 0, 1);
        var refusal = new DescribeConfigsResponseData.DescribeConfigsResult()
                .setErrorCode(Errors.GROUP_AUTHORIZATION_FAILED.code());
        engine.answer(Api.DESCRIBE_CONFIGS, new DescribeConfigsResponseData().setResults(List.of(refusal)));
        engine.handOver.complete(null);

        engine.pass(50_000);
        assertThat(engine.events).containsExactly("assigned [0, 1]", "lost [0, 1]");
        engine.network.take(Api.CONSUMER_GROUP_HEARTBEAT).request().onFailure().accept(new DisconnectException());
        engine.run();

        assertThat(target(7, 0, 1).memberEpoch()).isEqualTo(7);
        assertThat(engine.events).endsWith("assigned [0, 1]");
        assertThat(engine.errors).isEmpty();
        assertThat(engine.network.pending(Api.DESCRIBE_CONFIGS)).isEmpty();
    }

    @Test
    void aCommitWithAStaleEpochIsRepeatedWithTheNext() {
        target(1, 0, 1);
        engine.answerCommitted(5, Errors.NONE, P0, P1);
        engine.commit(engine.feeds.get(P0), 9);
        target(2, 0, 1);
        engine.answerCommit(P0, Errors.STALE_MEMBER_EPOCH);
        engine.pass(200);

        assertThat(engine.network
                        .take(Api.OFFSET_COMMIT)
                        .body(OffsetCommitRequestData.class)
                        .generationIdOrMemberEpoch())
                .isEqualTo(2);
    }

    @Test
    void aPartitionAddedLaterStartsAtItsBeginningEvenUnderLatest() {
        engine.partitions = 3;
        engine.refreshMetadata();
        target(1, 1, 2);
        engine.answerCommitted(-1, Errors.NONE, P1, new TopicPartition(TOPIC, 2));

        Map<Integer, Long> asked = new HashMap<>();
        engine.network
                .take(Api.LIST_OFFSETS)
                .body(ListOffsetsRequestData.class)
                .topics()
                .get(0)
                .partitions()
                .forEach(partition -> asked.put(partition.partitionIndex(), partition.timestamp()));
        assertThat(asked).isEqualTo(Map.of(1, Engine.LATEST, 2, Engine.EARLIEST));
    }

    @Test
    void aListenerFallsBackToTheClassicProtocolOnAnOlderCluster() {
        answer(new ConsumerGroupHeartbeatResponseData().setErrorCode(Errors.UNSUPPORTED_VERSION.code()));

        assertThat(engine.network.pending(Api.JOIN_GROUP)).hasSize(1);
    }
}
