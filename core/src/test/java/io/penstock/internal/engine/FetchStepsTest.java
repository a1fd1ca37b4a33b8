package io.penstock.internal.engine;

import static io.penstock.internal.engine.ScriptedEngine.P0;
import static io.penstock.internal.engine.ScriptedEngine.P1;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class FetchStepsTest {

    private static ScriptedEngine fetchingFromZero(long budget, Map<String, Object> settings) {
        ScriptedEngine engine = new ScriptedEngine(settings, budget);
        engine.steps.subscribe(Subscription.manual(List.of(P0, P1)));
        engine.seek(P0, 0, Position.NO_EPOCH);
        engine.seek(P1, 0, Position.NO_EPOCH);
        return engine.run();
    }

    private final ScriptedEngine engine = fetchingFromZero(32 << 20, Map.of("auto.offset.reset", "earliest"));

    private FetchRequestData nextFetch() {
        return engine.network.pending(Api.FETCH).get(0).body(FetchRequestData.class);
    }

    @Test
    void fetchesAheadOfTheCallerAndListsOnlyWhatChanged() {
        assertThat(engine.fetchOffsets()).isEqualTo(Map.of(0, 0L, 1, 0L));

        engine.answerFetch(engine.batches(P0, 0, 3));

        assertThat(engine.fetchOffsets()).isEqualTo(Map.of(0, 30L));
        assertThat(nextFetch().sessionId()).isEqualTo(7);
        assertThat(nextFetch().sessionEpoch()).isEqualTo(1);
    }

    @Test
    void aLostSessionIsFollowedByAFullFetch() {
        engine.answerFetch(engine.batches(P0, 0, 1));
        engine.answer(Api.FETCH, new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
        engine.pass(200);

        assertThat(engine.fetchOffsets()).isEqualTo(Map.of(0, 10L, 1, 0L));
        assertThat(nextFetch().sessionId()).isZero();
    }

    @Test
    void aPausedPartitionLeavesTheSessionAndDoesNotWaitForTheLongPollOnResume() {
        engine.feeds.get(P1).setPaused(true);
        engine.answerFetch();
        assertThat(nextFetch().forgottenTopicsData().get(0).partitions()).containsExactly(1);
        engine.network.take(Api.FETCH);

        engine.feeds.get(P1).setPaused(false);
        engine.run();

        assertThat(engine.fetchOffsets()).isEqualTo(Map.of(1, 0L));
        assertThat(engine.network.pending(Api.FETCH).get(0).route().lane()).isEqualTo(Route.Lane.CONTROL);
    }

    @Test
    void dropsAnAnswerFromBeforeASeekEvenToTheSameOffset() {
        engine.seek(P0, 0, Position.NO_EPOCH);
        engine.answerFetch(engine.batches(P0, 0, 1));

        assertThat(engine.feeds.get(P0).hasData()).isFalse();
    }

    @Test
    void aStuckPartitionGivesUpItsBytesToAStarvingOne() {
        ScriptedEngine tight = fetchingFromZero(64 * 1024, Map.of());
        tight.feeds.get(P0).setPaused(true);
        tight.answerFetch(tight.batches(P0, 0, 64));
        assertThat(tight.network.pending(Api.FETCH)).isEmpty();

        tight.pass(500);

        assertThat(tight.network.pending(Api.FETCH)).hasSize(1);
        assertThat(tight.feeds.get(P0).cursor().offset()).isZero();
    }

    @Test
    void aFewUnreadBytesDoNotKeepAWholeResponse() {
        ScriptedEngine tight = fetchingFromZero(64 * 1024, Map.of());
        tight.answerFetch(tight.batches(P0, 0, 1), tight.batches(P1, 0, 63));
        tight.drain(P1);
        assertThat(tight.network.pending(Api.FETCH)).isEmpty();

        tight.pass(1000);

        assertThat(tight.network.pending(Api.FETCH)).hasSize(1);
        assertThat(tight.feeds.get(P0).take().bytes().remaining()).isEqualTo(ScriptedEngine.BATCH_BYTES);
    }

    @Test
    void whatWasFetchedIsReadBeforeAnOutOfRangeOffsetResets() {
        engine.answerFetch(engine.batches(P0, 0, 1));
        PartitionFeed first = engine.feeds.get(P0);
        engine.answerFetch(engine.error(P0, Errors.OFFSET_OUT_OF_RANGE));
        assertThat(first.hasData()).isTrue();

        engine.drain(P0);
        engine.clock.set(1000);
        engine.answerFetch();
        engine.answerFetch(engine.error(P0, Errors.OFFSET_OUT_OF_RANGE));
        engine.answerOffset(P0, 50);

        assertThat(first.isOpen()).isFalse();
        assertThat(engine.feeds.get(P0).start().position().offset()).isEqualTo(50);
        assertThat(engine.feeds.get(P0).start().skipped()).isEqualTo(40);
    }

    @Test
    void aTruncationAmongUnreadBytesRefetchesThemAndSkipsNothing() {
        electLeaderWhoseEpochEndsAt(20, false);

        assertThat(engine.feeds.get(P0).start().origin()).isEqualTo(PartitionFeed.Origin.SEEK);
        assertThat(engine.feeds.get(P0).cursor().offset()).isZero();
    }

    @Test
    void aTruncationAmongReadBytesOpensAFeedWhereTheLogsPart() {
        electLeaderWhoseEpochEndsAt(20, true);

        assertThat(engine.feeds.get(P0).start())
                .isEqualTo(new PartitionFeed.Start(new Position(20, 3), PartitionFeed.Origin.TRUNCATION));
    }

    private void electLeaderWhoseEpochEndsAt(long end, boolean callerHasRead) {
        engine.answerFetch(engine.batches(P0, 0, 3));
        if (callerHasRead) {
            engine.drain(P0);
        }
        engine.leaderEpoch++;
        engine.refreshMetadata();
        engine.answerFetch();
        OffsetForLeaderEpochResponseData response = new OffsetForLeaderEpochResponseData();
        response.topics()
                .add(new OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult()
                        .setTopic(P0.topic())
                        .setPartitions(List.of(new OffsetForLeaderEpochResponseData.EpochEndOffset()
                                .setLeaderEpoch(3)
                                .setEndOffset(end))));
        engine.answer(Api.OFFSET_FOR_LEADER_EPOCH, response);
    }

    @Test
    void partitionsWithABacklogTakeTurnsWhenOneFillsAResponse() {
        ScriptedEngine tight = fetchingFromZero(256 * 1024, Map.of());
        tight.answerFetch(tight.batches(P0, 0, 1), tight.batches(P1, 0, 1));
        assertThat(tight.fetchOffsets()).isEqualTo(Map.of(0, 10L));

        tight.answerFetch(tight.batches(P0, 10, 1));

        assertThat(tight.fetchOffsets()).isEqualTo(Map.of(1, 10L));
    }

    @Test
    void aFollowerThatBringsNothingOfAKnownBacklogIsLeftForTheLeader() {
        engine.answerFetch(engine.batches(P0, 0, 0).setPreferredReadReplica(1));
        OwnedPartition state = engine.steps.subscriptions.require(P0);
        engine.pass(3_000);
        assertThat(state.readReplica(engine.clock.now())).isEqualTo(1);

        engine.pass(4_000);
        assertThat(state.readReplica(engine.clock.now())).isNegative();
    }

    @Test
    void aLowerLeaderEpochIsStale() {
        engine.leaderEpoch = 1;
        engine.refreshMetadata();

        assertThat(engine.steps.metadata.view().leader(P0).epoch()).isEqualTo(3);
    }

    @Test
    void aRecreatedTopicStartsAtItsBeginningAndItsOldIdNeverReturns() {
        Uuid oldId = engine.topicId;
        Uuid newId = Uuid.randomUuid();
        engine.topicId = newId;
        engine.refreshMetadata();
        engine.topicId = oldId;
        engine.refreshMetadata();
        engine.answerOffset(P0, 0);

        assertThat(engine.feeds.get(P0).start().origin()).isEqualTo(PartitionFeed.Origin.NEW_TOPIC);
        assertThat(engine.feeds.get(P0).topicId()).isEqualTo(newId);
    }

    @Test
    void aLaggingBrokerCannotBringBackATopicThatWasSeenDeletedAndReplaced() {
        Uuid oldId = engine.topicId;
        Uuid newId = Uuid.randomUuid();
        engine.absent = true;
        engine.refreshMetadata();
        engine.absent = false;
        engine.topicId = newId;
        engine.refreshMetadata();
        engine.topicId = oldId;
        engine.refreshMetadata();

        assertThat(engine.steps.metadata.view().topicId(P0.topic())).isEqualTo(newId);
    }

    @Test
    void aRecreatedTopicStartsTheSessionAfresh() {
        engine.answerFetch();
        engine.topicId = Uuid.randomUuid();
        engine.refreshMetadata();
        engine.seek(P0, 0, Position.NO_EPOCH);
        engine.answerFetch();

        assertThat(nextFetch().sessionEpoch()).isZero();
        assertThat(nextFetch().forgottenTopicsData()).isEmpty();
    }
}
