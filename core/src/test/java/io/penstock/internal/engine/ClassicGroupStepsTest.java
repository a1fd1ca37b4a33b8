package io.penstock.internal.engine;

import static io.penstock.internal.engine.ScriptedEngine.P0;
import static io.penstock.internal.engine.ScriptedEngine.P1;
import static io.penstock.internal.engine.ScriptedEngine.TOPIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClassicGroupStepsTest {

    private ScriptedEngine engine;
    private String protocol;
    private int generation;

    private void join(ConsumerPartitionAssignor assignor) {
        protocol = assignor.name();
        engine = new ScriptedEngine(Map.of(
                "group.id",
                "g",
                "partition.assignment.strategy",
                assignor.getClass().getName()));
        engine.subscribe(Subscription.topics(List.of(TOPIC)));
        completeJoin(P0, P1);
    }

    private void joinAndPosition(ConsumerPartitionAssignor assignor) {
        join(assignor);
        engine.answerCommitted(5, Errors.NONE, P0, P1);
    }

    private void completeJoin(TopicPartition... partitions) {
        engine.answer(
                Api.JOIN_GROUP,
                new JoinGroupResponseData()
                        .setMemberId("me")
                        .setLeader("other")
                        .setGenerationId(++generation)
                        .setProtocolName(protocol));
        byte[] assignment = Utils.toArray(
                ConsumerProtocol.serializeAssignment(new ConsumerPartitionAssignor.Assignment(List.of(partitions))));
        engine.answer(Api.SYNC_GROUP, new SyncGroupResponseData().setAssignment(assignment));
    }

    private void heartbeatAnswers(Errors error) {
        engine.pass(3000);
        engine.answer(Api.HEARTBEAT, new HeartbeatResponseData().setErrorCode(error.code()));
    }

    private void finishHandOver() {
        engine.handOver.complete(null);
        engine.run();
    }

    @Test
    void anEagerMemberJoinsOnlyAfterItsLastCommitAndKeepsHeartbeatingUntilThen() {
        joinAndPosition(new RangeAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        assertThat(engine.events).containsExactly("assigned [0, 1]", "revoking [0, 1]");
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);

        CompletableFuture<Void> commit = engine.commit(engine.feeds.get(P0), 9);
        finishHandOver();
        assertThat(engine.network.pending(Api.JOIN_GROUP)).isEmpty();
        engine.answerCommit(P0, Errors.NONE);

        assertThat(commit).isCompleted();
        assertThat(engine.network.pending(Api.JOIN_GROUP)).hasSize(1);
        assertThat(engine.feeds.get(P0).isOpen()).isFalse();
    }

    @Test
    void aCooperativeMemberKeepsItsOtherFeedsAndJoinsAgainAfterRevoking() {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        completeJoin(P0);
        assertThat(engine.network.pending(Api.JOIN_GROUP)).isEmpty();

        finishHandOver();

        assertThat(engine.events).containsExactly("assigned [0, 1]", "revoking [1]", "assigned []");
        assertThat(engine.feeds.get(P0).isOpen()).isTrue();
        byte[] offered = engine.network
                .take(Api.JOIN_GROUP)
                .body(JoinGroupRequestData.class)
                .protocols()
                .find(protocol)
                .metadata();
        assertThat(ConsumerProtocol.deserializeSubscription(ByteBuffer.wrap(offered))
                        .ownedPartitions())
                .containsExactly(P0);
    }

    @Test
    void aCommitPassesAHeldJoinInTheOldGeneration() {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);

        engine.commit(engine.feeds.get(P0), 9);

        assertThat(generationOfPendingCommit()).isEqualTo(1);
        assertThat(engine.network.take(Api.OFFSET_COMMIT).route())
                .isNotEqualTo(engine.network.take(Api.JOIN_GROUP).route());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCommitThatTheJoinOvertakesIsRepeatedInTheNewGeneration(boolean refusalComesFirst) {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        CompletableFuture<Void> commit = engine.commit(engine.feeds.get(P0), 9);

        if (refusalComesFirst) {
            engine.answerCommit(P0, Errors.ILLEGAL_GENERATION);
            completeJoin(P0, P1);
        } else {
            completeJoin(P0, P1);
            engine.answerCommit(P0, Errors.ILLEGAL_GENERATION);
        }
        engine.pass(100);

        assertThat(generationOfPendingCommit()).isEqualTo(2);
        engine.answerCommit(P0, Errors.NONE);
        assertThat(commit).isCompleted();
        assertThat(engine.events).containsExactly("assigned [0, 1]", "assigned []");
    }

    private int generationOfPendingCommit() {
        return engine.network
                .pending(Api.OFFSET_COMMIT)
                .get(0)
                .body(OffsetCommitRequestData.class)
                .generationIdOrMemberEpoch();
    }

    @Test
    void aCloseWithNoTimeGivesUpItsCommitsAndStillLeaves() {
        joinAndPosition(new CooperativeStickyAssignor());
        CompletableFuture<Void> commit = engine.commit(engine.feeds.get(P0), 9);
        EngineShutdown shutdown =
                new EngineShutdown(engine.steps, engine.clock, Duration.ZERO, GroupMembershipOperation.DEFAULT);

        engine.pass(50);
        assertThat(shutdown.step()).isFalse();
        engine.run();

        assertThat(commit).isCompletedExceptionally();
        assertThat(engine.network.pending(Api.LEAVE_GROUP)).hasSize(1);
        assertThat(shutdown.step()).isFalse();
        engine.pass(50);
        assertThat(shutdown.step()).isTrue();
    }

    @Test
    void theConnectionForJoinsIsClosedBeforeAFirewallCanDropItUnnoticed() {
        joinAndPosition(new CooperativeStickyAssignor());

        for (int i = 0; i < 10; i++) {
            heartbeatAnswers(Errors.NONE);
        }

        assertThat(engine.network.disconnected).extracting(Route::lane).containsExactly(Route.Lane.JOIN);
    }

    @Test
    void aRebalanceIsAStandstillOnlyOnceItHasOutlastedItsTimeout() {
        engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(Subscription.topics(List.of(TOPIC)));

        engine.pass(340_000);
        assertThat(engine.standstills()).isEmpty();

        engine.pass(10_000);
        assertThat(engine.standstills()).singleElement().asString().contains("group g has not completed");
    }

    @Test
    void theMembersOfALargeGroupTogetherAskForItsOwnersAboutOnceInTwoHeartbeats() {
        int members = 50;
        int heartbeats = 10_000;
        protocol = "range";
        engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(Subscription.topics(List.of(TOPIC)));
        completeJoin();
        var member = new DescribeGroupsResponseData.DescribedGroupMember()
                .setMemberMetadata(Utils.toArray(ConsumerProtocol.serializeSubscription(
                        new ConsumerPartitionAssignor.Subscription(List.of(TOPIC)))))
                .setMemberAssignment(Utils.toArray(ConsumerProtocol.serializeAssignment(
                        new ConsumerPartitionAssignor.Assignment(List.of(P0, P1)))));
        var group = new DescribeGroupsResponseData.DescribedGroup()
                .setGroupState("Stable")
                .setMembers(Collections.nCopies(members, member));

        int looks = 0;
        for (int i = 0; i < heartbeats; i++) {
            heartbeatAnswers(Errors.NONE);
            if (!engine.network.pending(Api.DESCRIBE_GROUPS).isEmpty()) {
                engine.answer(Api.DESCRIBE_GROUPS, new DescribeGroupsResponseData().setGroups(List.of(group)));
                looks++;
            }
        }

        assertThat(looks * members).isBetween(heartbeats / 4, heartbeats);
    }

    @ParameterizedTest
    @EnumSource(names = {"UNKNOWN_MEMBER_ID", "ILLEGAL_GENERATION"})
    void aFencedMemberCommitsNothingAndRejoinsOnlyWhenItsCallerHasStopped(Errors error) {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(error);
        engine.commit(engine.feeds.get(P0), 9);
        engine.pass(1000);
        assertThat(engine.events).endsWith("lost [0, 1]");
        assertThat(engine.network.pending(Api.OFFSET_COMMIT)).isEmpty();
        assertThat(engine.network.pending(Api.JOIN_GROUP)).isEmpty();

        finishHandOver();

        assertThat(engine.network
                        .take(Api.JOIN_GROUP)
                        .body(JoinGroupRequestData.class)
                        .memberId())
                .isEqualTo(error == Errors.UNKNOWN_MEMBER_ID ? "" : "me");
    }

    @Test
    void aSilentCoordinatorCostsThePartitionsAfterOneSessionTimeout() {
        joinAndPosition(new CooperativeStickyAssignor());
        engine.pass(44_999);
        assertThat(engine.feeds.get(P0).isOpen()).isTrue();

        engine.pass(1);

        assertThat(engine.events).endsWith("lost [0, 1]");
    }

    @Test
    void aMovedCoordinatorCostsNothing() {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.NOT_COORDINATOR);
        heartbeatAnswers(Errors.NONE);

        assertThat(engine.network.disconnected)
                .extracting(Route::lane)
                .containsExactly(Route.Lane.JOIN, Route.Lane.GROUP);
        assertThat(engine.events).containsExactly("assigned [0, 1]");
    }

    @ParameterizedTest
    @EnumSource(
            names = {"NOT_COORDINATOR", "COORDINATOR_LOAD_IN_PROGRESS", "UNSTABLE_OFFSET_COMMIT", "UNKNOWN_SERVER_ERROR"
            })
    void anErrorIsNeverTakenForAMissingOffset(Errors error) {
        join(new RangeAssignor());
        engine.answerCommitted(-1, error, P0, P1);
        engine.pass(1000);
        assertThat(engine.network.pending(Api.LIST_OFFSETS)).isEmpty();

        // Each partition backs off by itself, so they may ask one at a time.
        while (!engine.network.pending(Api.OFFSET_FETCH).isEmpty()) {
            engine.answerCommitted(5, Errors.NONE, P0, P1);
        }

        assertThat(engine.feeds.get(P0).start().position().offset()).isEqualTo(5);
    }

    @Test
    void anOffsetThatATransactionIsCommittingIsNamedAsAnOpenTransaction() {
        join(new RangeAssignor());
        for (int attempt = 0; attempt < 8; attempt++) {
            engine.answerCommitted(-1, Errors.UNSTABLE_OFFSET_COMMIT, P0, P1);
            engine.pass(1500);
        }

        assertThat(engine.problems()).anyMatch(problem -> problem.contains("an open transaction"));
    }

    @Test
    void aSeekWinsOverACommittedOffsetThatArrivesLater() {
        join(new RangeAssignor());
        engine.seek(P0, 2, Position.NO_EPOCH);
        engine.answerCommitted(5, Errors.NONE, P0, P1);

        assertThat(engine.feeds.get(P0).start().position().offset()).isEqualTo(2);
        assertThat(engine.feeds.get(P1).start().position().offset()).isEqualTo(5);
    }

    @Test
    void aChangedSubscriptionDropsWhatWasBufferedOfTheOldTopic() {
        joinAndPosition(new CooperativeStickyAssignor());
        engine.answerFetch(engine.batches(P0, 5, 1));
        assertThat(engine.feeds.get(P0).hasData()).isTrue();

        engine.subscribe(Subscription.topics(List.of("payments")));

        assertThat(engine.feeds.get(P0).hasData()).isFalse();
        assertThat(engine.events).endsWith("revoking [0, 1]");
    }

    @Test
    void aMemberThatIsCutOffDuringAJoinFindsOut() {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);

        engine.pass(45_000);

        assertThat(engine.events).endsWith("lost [0, 1]");
    }

    @Test
    void aMemberThatIsEvictedDuringAJoinStopsAtOnce() {
        joinAndPosition(new CooperativeStickyAssignor());
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);

        // The first of these left before the join did.
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        heartbeatAnswers(Errors.UNKNOWN_MEMBER_ID);

        assertThat(engine.events).endsWith("lost [0, 1]");
    }

    @Test
    void aCoordinatorThatMovesDuringALongJoinCostsNothing() {
        joinAndPosition(new CooperativeStickyAssignor());
        for (int i = 0; i < 30; i++) {
            heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        }

        engine.answer(Api.JOIN_GROUP, new JoinGroupResponseData().setErrorCode(Errors.NOT_COORDINATOR.code()));

        assertThat(engine.events).containsExactly("assigned [0, 1]");
    }

    @Test
    void anOffsetOfADeletedTopicIsNotSent() {
        joinAndPosition(new CooperativeStickyAssignor());
        engine.absent = true;
        engine.refreshMetadata();

        assertThat(engine.commit(engine.feeds.get(P0), 100)).isCompletedExceptionally();
        assertThat(engine.network.pending(Api.OFFSET_COMMIT)).isEmpty();
    }

    @Test
    void theLeaderAssignsAlthoughOneMembersSubscriptionIsNonsense() {
        engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(Subscription.topics(List.of(TOPIC)));
        byte[] mine = engine.network
                .pending(Api.JOIN_GROUP)
                .get(0)
                .body(JoinGroupRequestData.class)
                .protocols()
                .find("range")
                .metadata();

        engine.answer(
                Api.JOIN_GROUP,
                new JoinGroupResponseData()
                        .setMemberId("me")
                        .setLeader("me")
                        .setProtocolName("range")
                        .setMembers(List.of(
                                new JoinGroupResponseData.JoinGroupResponseMember()
                                        .setMemberId("me")
                                        .setMetadata(mine),
                                new JoinGroupResponseData.JoinGroupResponseMember()
                                        .setMemberId("odd")
                                        .setMetadata(new byte[] {0, 1, 7}))));

        Map<String, List<TopicPartition>> assigned = new HashMap<>();
        engine.network
                .take(Api.SYNC_GROUP)
                .body(SyncGroupRequestData.class)
                .assignments()
                .forEach(each -> assigned.put(
                        each.memberId(),
                        ConsumerProtocol.deserializeAssignment(ByteBuffer.wrap(each.assignment()))
                                .partitions()));
        assertThat(assigned).isEqualTo(Map.of("me", List.of(P0, P1), "odd", List.of()));
    }

    @Test
    void aTopicRecreatedWhileNoneOfItWasOwnedKeepsItsCommittedOffset() {
        protocol = "range";
        engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(Subscription.topics(List.of(TOPIC)));
        completeJoin();
        engine.topicId = Uuid.randomUuid();
        heartbeatAnswers(Errors.REBALANCE_IN_PROGRESS);
        completeJoin(P0);

        engine.answerCommitted(500, Errors.NONE, P0);
        engine.refreshMetadata();

        assertThat(engine.feeds.get(P0).isOpen()).isTrue();
        assertThat(engine.feeds.get(P0).start().position().offset()).isEqualTo(500);
    }
}
