package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FOR_LEADER_EPOCH;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Finding and checking a position: no error may ever be taken for "no offset". */
class PositionErrorsTest extends ProxyFixture {

    static Stream<Errors> leaderErrors() {
        return Stream.of(
                Errors.NOT_LEADER_OR_FOLLOWER,
                Errors.LEADER_NOT_AVAILABLE,
                Errors.REPLICA_NOT_AVAILABLE,
                Errors.KAFKA_STORAGE_ERROR,
                Errors.OFFSET_NOT_AVAILABLE,
                Errors.FENCED_LEADER_EPOCH,
                Errors.UNKNOWN_LEADER_EPOCH,
                Errors.UNKNOWN_TOPIC_OR_PARTITION,
                Errors.UNKNOWN_SERVER_ERROR);
    }

    @ParameterizedTest
    @MethodSource("leaderErrors")
    void repeatsAResetThatTheLeaderRefused(Errors error) {
        Fault fault = proxy.on(LIST_OFFSETS).times(2).refuse(error);

        expectNumbers(reader().assign(HUNDRED), 0, 100);

        assertThat(fault.hits()).isEqualTo(2);
        pollUntil(() -> count(METADATA) > 1);
    }

    @ParameterizedTest
    @MethodSource("leaderErrors")
    void fetchesNothingUntilTheLeaderHasConfirmedThePosition(Errors error) {
        proxy.on(OFFSET_FOR_LEADER_EPOCH).times(2).refuse(error);

        expectNumbers(readerAfterEpochZero("latest"), 10, 100);

        assertThat(proxy.requests(FETCH).get(0).arrivalNanos())
                .isGreaterThan(proxy.requests(OFFSET_FOR_LEADER_EPOCH).get(2).arrivalNanos());
    }

    @Test
    void raisesARefusedTopicFromAReset() {
        Fault fault = proxy.on(LIST_OFFSETS).refuse(Errors.TOPIC_AUTHORIZATION_FAILED);
        Reader reader = reader().assign(HUNDRED);

        assertThat(firstError(reader)).isInstanceOf(TopicAuthorizationException.class);

        fault.close();
        expectRecovery(reader, 0, 100);
    }

    @Test
    void raisesARefusedTopicFromAPositionCheck() {
        Fault fault = proxy.on(OFFSET_FOR_LEADER_EPOCH).refuse(Errors.TOPIC_AUTHORIZATION_FAILED);
        Reader reader = readerAfterEpochZero("latest");

        assertThat(firstError(reader)).isInstanceOf(TopicAuthorizationException.class);

        fault.close();
        expectRecovery(reader, 10, 100);
    }

    @ParameterizedTest
    @EnumSource(names = {"NONE", "UNSUPPORTED_FOR_MESSAGE_FORMAT"})
    void neverTakesNoMatchForAPosition(Errors error) {
        proxy.on(LIST_OFFSETS)
                .times(2)
                .rewrite(
                        ListOffsetsResponseData.class,
                        response -> response.topics()
                                .get(0)
                                .partitions()
                                .get(0)
                                .setErrorCode(error.code())
                                .setOffset(-1));
        Reader reader = reader("auto.offset.reset=latest");

        assertThat(reader.consumer.offsetsForTimes(Map.of(HUNDRED, 0L)).get(HUNDRED))
                .isNull();
        assertThat(reader.assign(HUNDRED).consumer.position(HUNDRED)).isEqualTo(100);
    }

    @Test
    void latestStopsAtAnOpenTransaction() {
        TopicPartition partition = newPartition(Map.of());
        try (Producer<byte[], byte[]> producer = openTransaction(partition)) {
            Reader reader = reader("auto.offset.reset=latest", "isolation.level=read_committed")
                    .assign(partition);
            assertThat(reader.consumer.position(partition)).isZero();

            producer.commitTransaction();

            expectNumbers(reader, 0, 1);
        }
    }

    @Test
    void goesBackToWhereTheLogWasTruncated() {
        epochEndsAt(0, 4);

        expectNumbers(readerAfterEpochZero("latest"), 4, 100);
    }

    @Test
    void raisesATruncationWhenThereIsNoPolicy() {
        epochEndsAt(0, 4);

        assertThat(firstError(readerAfterEpochZero("none")))
                .isInstanceOfSatisfying(
                        LogTruncationException.class,
                        error -> assertThat(
                                        error.divergentOffsets().get(HUNDRED).offset())
                                .isEqualTo(4));
    }

    @Test
    void resetsByPolicyWhenTheLeaderDoesNotKnowTheEpoch() {
        epochEndsAt(-1, -1);

        expectNumbers(readerAfterEpochZero("earliest"), 0, 100);
    }

    @Test
    void skipsTheCheckOnABrokerThatLacksIt() {
        proxy.on(API_VERSIONS)
                .rewrite(
                        ApiVersionsResponseData.class,
                        response -> response.apiKeys().remove(response.apiKeys().find(OFFSET_FOR_LEADER_EPOCH.id)));

        expectNumbers(readerAfterEpochZero("latest"), 10, 100);

        assertThat(count(OFFSET_FOR_LEADER_EPOCH)).isZero();
    }

    @Test
    @Tag("long")
    void stopsWaitingForACommittedEpochThatNoLeaderHas() {
        Reader reader = reader().assign(HUNDRED);
        reader.consumer.seek(HUNDRED, new OffsetAndMetadata(10, Optional.of(50), ""));

        expectNumbers(reader, 0, 100);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "COORDINATOR_LOAD_IN_PROGRESS",
                "COORDINATOR_NOT_AVAILABLE",
                "NOT_COORDINATOR",
                "STALE_MEMBER_EPOCH",
                "UNKNOWN_MEMBER_ID",
                "REQUEST_TIMED_OUT"
            })
    void asksAgainForCommittedOffsetsAfterAGroupError(Errors error) {
        KAFKA.commit(group, HUNDRED, 10);
        Fault fault = proxy.on(OFFSET_FETCH).times(2).refuse(error);

        expectNumbers(
                reader("auto.offset.reset=latest", "group.protocol=consumer").subscribe(HUNDRED.topic()), 10, 100);

        assertThat(fault.hits()).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"UNSTABLE_OFFSET_COMMIT", "UNKNOWN_TOPIC_OR_PARTITION", "UNKNOWN_TOPIC_ID"})
    void asksAgainForCommittedOffsetsAfterAPartitionError(Errors error) {
        KAFKA.commit(group, HUNDRED, 10);
        failCommittedPartition(proxy.on(OFFSET_FETCH).times(2), error);

        expectNumbers(reader("auto.offset.reset=latest").subscribe(HUNDRED.topic()), 10, 100);

        assertThat(proxy.requests(OFFSET_FETCH))
                .hasSize(3)
                .allMatch(request -> request.body(OffsetFetchRequestData.class).requireStable());
    }

    @Test
    void takesAMissingPartitionForNoAnswer() {
        KAFKA.commit(group, HUNDRED, 10);
        proxy.on(OFFSET_FETCH)
                .times(1)
                .rewrite(
                        OffsetFetchResponseData.class,
                        response -> response.groups().get(0).topics().clear());

        expectNumbers(reader("auto.offset.reset=latest").assign(HUNDRED), 10, 100);
    }

    @ParameterizedTest
    @EnumSource(names = {"GROUP_AUTHORIZATION_FAILED", "TOPIC_AUTHORIZATION_FAILED", "UNKNOWN_SERVER_ERROR"})
    void raisesWhenCommittedOffsetsAreRefusedAndDoesNotReset(Errors error) {
        KAFKA.commit(group, HUNDRED, 10);
        Fault fault = error == Errors.TOPIC_AUTHORIZATION_FAILED
                ? failCommittedPartition(proxy.on(OFFSET_FETCH), error)
                : proxy.on(OFFSET_FETCH).refuse(error);
        Reader reader = reader("auto.offset.reset=latest").subscribe(HUNDRED.topic());

        assertThat(firstError(reader)).isInstanceOf(error.exception().getClass());

        fault.close();
        expectRecovery(reader, 10, 100);
    }

    @Test
    void aSeekWinsOverACommittedOffsetThatArrivesLater() {
        KAFKA.commit(group, HUNDRED, 10);
        Fault held = proxy.on(OFFSET_FETCH).holdResponse();
        Reader reader = reader().assign(HUNDRED);
        pollUntil(() -> held.hits() > 0);

        reader.consumer.seek(HUNDRED, 50);
        held.close();

        expectNumbers(reader, 50, 100);
    }

    private Reader readerAfterEpochZero(String resetPolicy) {
        Reader reader = reader("auto.offset.reset=" + resetPolicy).assign(HUNDRED);
        reader.consumer.seek(HUNDRED, new OffsetAndMetadata(10, Optional.of(0), ""));
        return reader;
    }

    private void epochEndsAt(int epoch, long offset) {
        proxy.on(OFFSET_FOR_LEADER_EPOCH)
                .rewrite(
                        OffsetForLeaderEpochResponseData.class,
                        response -> response.topics()
                                .forEach(topic -> topic.partitions()
                                        .get(0)
                                        .setLeaderEpoch(epoch)
                                        .setEndOffset(offset)));
    }

    private static Fault failCommittedPartition(Fault offsetFetches, Errors error) {
        return offsetFetches.rewrite(
                OffsetFetchResponseData.class,
                response -> response.groups()
                        .get(0)
                        .topics()
                        .get(0)
                        .partitions()
                        .get(0)
                        .setErrorCode(error.code())
                        .setCommittedOffset(-1));
    }
}
