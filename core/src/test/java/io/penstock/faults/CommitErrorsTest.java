package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.FIND_COORDINATOR;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.testkit.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CommitErrorsTest extends ProxyFixture {

    @ParameterizedTest
    @CsvSource({
        "classic, COORDINATOR_NOT_AVAILABLE, true",
        "classic, NOT_COORDINATOR, true",
        "classic, REQUEST_TIMED_OUT, true",
        "classic, COORDINATOR_LOAD_IN_PROGRESS, false",
        "classic, UNKNOWN_TOPIC_OR_PARTITION, false",
        "consumer, NOT_COORDINATOR, true",
        "consumer, UNKNOWN_TOPIC_ID, false",
        "consumer, STALE_MEMBER_EPOCH, false"
    })
    void retriesAPassingError(String protocol, Errors error, boolean rediscovers) {
        Reader reader = memberAtTheEnd("group.protocol=" + protocol);
        int lookups = count(FIND_COORDINATOR);
        Fault fault = proxy.on(OFFSET_COMMIT).times(2).refuse(error);

        reader.consumer.commitSync();

        assertThat(fault.hits()).isEqualTo(2);
        assertThat(count(FIND_COORDINATOR) > lookups).isEqualTo(rediscovers);
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "OFFSET_METADATA_TOO_LARGE",
                "INVALID_COMMIT_OFFSET_SIZE",
                "TOPIC_AUTHORIZATION_FAILED",
                "GROUP_AUTHORIZATION_FAILED"
            })
    void raisesARefusalAndStaysAMember(Errors error) {
        Reader reader = memberAtTheEnd();
        proxy.on(OFFSET_COMMIT).times(1).refuse(error);

        assertThatThrownBy(reader.consumer::commitSync)
                .isInstanceOf(error.exception().getClass());

        reader.consumer.commitSync();
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
    }

    @ParameterizedTest
    @EnumSource(names = {"ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID"})
    void failsTheCommitOfAFencedMemberAndLosesItsPartitions(Errors error) {
        Reader reader = memberAtTheEnd("group.instance.id=only");
        proxy.on(OFFSET_COMMIT).times(1).refuse(error);

        assertThatThrownBy(reader.consumer::commitSync).isInstanceOf(CommitFailedException.class);

        expectNumbers(reader, 0, 100);
        assertThat(reader.lost).containsExactly(HUNDRED);
    }

    @ParameterizedTest
    @EnumSource(names = {"FENCED_MEMBER_EPOCH", "GROUP_ID_NOT_FOUND", "UNKNOWN_MEMBER_ID"})
    void failsTheCommitAndLeavesTheVerdictToTheNextHeartbeat(Errors error) {
        Reader reader = memberAtTheEnd("group.protocol=consumer");
        proxy.on(OFFSET_COMMIT).times(1).refuse(error);

        assertThatThrownBy(reader.consumer::commitSync).isInstanceOf(CommitFailedException.class);

        pollThrough(2, CONSUMER_GROUP_HEARTBEAT);
        assertThat(reader.lost).isEmpty();
    }

    @Test
    void rejoinsWithoutLossWhenACommitMeetsARebalance() {
        Reader reader = memberAtTheEnd(COOPERATIVE);
        int generation = reader.consumer.groupMetadata().generationId();
        proxy.on(OFFSET_COMMIT).times(1).refuse(Errors.REBALANCE_IN_PROGRESS);

        assertThatThrownBy(reader.consumer::commitSync).isInstanceOf(RebalanceInProgressException.class);

        pollUntil(() -> reader.consumer.groupMetadata().generationId() > generation);
        reader.consumer.commitSync();
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
        assertThat(reader.lost).isEmpty();
    }

    @Test
    void givesUpOnATopicThatStaysUnknown() {
        Reader reader = memberAtTheEnd();
        proxy.on(OFFSET_COMMIT).refuse(Errors.UNKNOWN_TOPIC_OR_PARTITION);

        assertThatThrownBy(reader.consumer::commitSync)
                .isInstanceOf(UnknownTopicOrPartitionException.class)
                .hasMessageContaining(HUNDRED.toString());
    }

    @Test
    void neverRetriesAnAsynchronousCommitOverALaterOne() {
        Reader reader = memberAtTheEnd();
        Fault fault = proxy.on(OFFSET_COMMIT).times(1).refuse(Errors.NOT_COORDINATOR);
        List<Exception> outcomes = new ArrayList<>();

        reader.consumer.commitAsync(Map.of(HUNDRED, new OffsetAndMetadata(5)), (offsets, error) -> outcomes.add(error));
        pollUntil(() -> fault.hits() == 1);
        reader.consumer.commitSync();

        pollUntil(() -> !outcomes.isEmpty());
        assertThat(outcomes).singleElement().isInstanceOf(RetriableCommitFailedException.class);
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
    }

    @Test
    void commitsTheEpochOfTheLastRecord() {
        memberAtTheEnd().consumer.commitSync();

        assertThat(KAFKA.committed(group).get(HUNDRED).leaderEpoch()).hasValue(0);
    }

    private Reader memberAtTheEnd(String... settings) {
        Reader reader = reader(settings).subscribe(HUNDRED.topic());
        expectNumbers(reader, 0, 100);
        return reader;
    }
}
