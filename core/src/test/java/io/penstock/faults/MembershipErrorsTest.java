package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.FIND_COORDINATOR;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.LEAVE_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import java.util.Map;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MembershipErrorsTest extends ProxyFixture {

    @ParameterizedTest
    @CsvSource({
        "FIND_COORDINATOR, COORDINATOR_NOT_AVAILABLE",
        "FIND_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS",
        "JOIN_GROUP, COORDINATOR_NOT_AVAILABLE",
        "JOIN_GROUP, NOT_COORDINATOR",
        "JOIN_GROUP, COORDINATOR_LOAD_IN_PROGRESS",
        "JOIN_GROUP, REBALANCE_IN_PROGRESS",
        "JOIN_GROUP, UNKNOWN_MEMBER_ID",
        "SYNC_GROUP, COORDINATOR_NOT_AVAILABLE",
        "SYNC_GROUP, NOT_COORDINATOR",
        "SYNC_GROUP, COORDINATOR_LOAD_IN_PROGRESS",
        "SYNC_GROUP, REBALANCE_IN_PROGRESS",
        "SYNC_GROUP, ILLEGAL_GENERATION",
        "SYNC_GROUP, UNKNOWN_MEMBER_ID",
        "CONSUMER_GROUP_HEARTBEAT, COORDINATOR_NOT_AVAILABLE",
        "CONSUMER_GROUP_HEARTBEAT, NOT_COORDINATOR",
        "CONSUMER_GROUP_HEARTBEAT, COORDINATOR_LOAD_IN_PROGRESS"
    })
    void joinsInSpiteOfAPassingError(ApiKeys api, Errors error) {
        Fault fault = proxy.on(api).times(2).refuse(error);

        // Static, so that the coordinator does not wait for a member id that only the proxy has disowned.
        expectNumbers(member(api, "group.instance.id=only"), 0, 100);

        assertThat(fault.hits()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({
        "HEARTBEAT, COORDINATOR_NOT_AVAILABLE, true",
        "HEARTBEAT, NOT_COORDINATOR, true",
        "HEARTBEAT, COORDINATOR_LOAD_IN_PROGRESS, false",
        "CONSUMER_GROUP_HEARTBEAT, COORDINATOR_NOT_AVAILABLE, true",
        "CONSUMER_GROUP_HEARTBEAT, NOT_COORDINATOR, true",
        "CONSUMER_GROUP_HEARTBEAT, COORDINATOR_LOAD_IN_PROGRESS, false"
    })
    void keepsItsIdAndPartitionsWhenTheCoordinatorMoves(ApiKeys api, Errors error, boolean rediscovers) {
        Reader reader = member(api);
        expectNumbers(reader, 0, 100);
        String memberId = reader.consumer.groupMetadata().memberId();
        int lookups = count(FIND_COORDINATOR);

        Fault fault = proxy.on(api).times(1).refuse(error);
        pollUntil(() -> fault.hits() == 1);
        pollThrough(2, api);

        assertThat(count(FIND_COORDINATOR) > lookups).isEqualTo(rediscovers);
        assertThat(reader.consumer.groupMetadata().memberId()).isEqualTo(memberId);
        assertThat(reader.assigned).containsExactly(HUNDRED);
        assertThat(reader.lost).isEmpty();
        assertThat(reader.errors).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "FIND_COORDINATOR, GROUP_AUTHORIZATION_FAILED",
        "JOIN_GROUP, GROUP_AUTHORIZATION_FAILED",
        "JOIN_GROUP, INCONSISTENT_GROUP_PROTOCOL",
        "JOIN_GROUP, INVALID_SESSION_TIMEOUT",
        "JOIN_GROUP, INVALID_GROUP_ID",
        "JOIN_GROUP, GROUP_MAX_SIZE_REACHED",
        "JOIN_GROUP, UNSUPPORTED_VERSION",
        "JOIN_GROUP, FENCED_INSTANCE_ID",
        "SYNC_GROUP, GROUP_AUTHORIZATION_FAILED",
        "SYNC_GROUP, FENCED_INSTANCE_ID",
        "HEARTBEAT, GROUP_AUTHORIZATION_FAILED",
        "HEARTBEAT, FENCED_INSTANCE_ID",
        "CONSUMER_GROUP_HEARTBEAT, GROUP_AUTHORIZATION_FAILED",
        "CONSUMER_GROUP_HEARTBEAT, TOPIC_AUTHORIZATION_FAILED",
        "CONSUMER_GROUP_HEARTBEAT, UNRELEASED_INSTANCE_ID",
        "CONSUMER_GROUP_HEARTBEAT, FENCED_INSTANCE_ID",
        "CONSUMER_GROUP_HEARTBEAT, UNSUPPORTED_VERSION",
        "CONSUMER_GROUP_HEARTBEAT, UNSUPPORTED_ASSIGNOR",
        "CONSUMER_GROUP_HEARTBEAT, INVALID_REQUEST",
        "CONSUMER_GROUP_HEARTBEAT, GROUP_MAX_SIZE_REACHED",
        "CONSUMER_GROUP_HEARTBEAT, INVALID_REGULAR_EXPRESSION",
        "CONSUMER_GROUP_HEARTBEAT, GROUP_ID_NOT_FOUND",
        "CONSUMER_GROUP_HEARTBEAT, UNKNOWN_SERVER_ERROR"
    })
    void raisesWhatRetryingCannotCure(ApiKeys api, Errors error) {
        proxy.on(api).refuse(error);

        assertThat(firstError(member(api))).isInstanceOf(error.exception().getClass());
    }

    @ParameterizedTest
    @CsvSource({
        "HEARTBEAT, UNKNOWN_MEMBER_ID, false",
        "HEARTBEAT, ILLEGAL_GENERATION, true",
        "CONSUMER_GROUP_HEARTBEAT, UNKNOWN_MEMBER_ID, true",
        "CONSUMER_GROUP_HEARTBEAT, FENCED_MEMBER_EPOCH, true"
    })
    void losesItsPartitionsWhenFencedAndStartsAgainFromTheCommit(ApiKeys api, Errors error, boolean keepsId) {
        KAFKA.commit(group, HUNDRED, 10);
        // Static, so that the coordinator does not wait for a member id that only the proxy has disowned.
        Reader reader = keepsId ? member(api) : member(api, "group.instance.id=only");
        expectNumbers(reader, 10, 100);
        String memberId = reader.consumer.groupMetadata().memberId();

        proxy.on(api).times(1).refuse(error);

        expectNumbers(reader, 10, 100);
        assertThat(reader.lost).containsExactly(HUNDRED);
        assertThat(reader.revoked).isEmpty();
        assertThat(reader.consumer.groupMetadata().memberId().equals(memberId)).isEqualTo(keepsId);
    }

    @Test
    void revokesAndRejoinsWhenAHeartbeatAnnouncesARebalance() {
        Reader reader = member(HEARTBEAT, EAGER);
        expectNumbers(reader, 0, 100);

        proxy.on(HEARTBEAT).times(1).refuse(Errors.REBALANCE_IN_PROGRESS);

        pollUntil(() -> reader.assigned.size() == 2);
        assertThat(reader.revoked).containsExactly(HUNDRED);
        assertThat(reader.lost).isEmpty();
    }

    @Test
    void saysSoWhenTheClusterLacksTheConsumerProtocol() {
        proxy.on(API_VERSIONS)
                .rewrite(
                        ApiVersionsResponseData.class,
                        response -> response.apiKeys().remove(response.apiKeys().find(CONSUMER_GROUP_HEARTBEAT.id)));

        assertThat(firstError(member(CONSUMER_GROUP_HEARTBEAT)))
                .isInstanceOf(UnsupportedVersionException.class)
                .hasMessageContaining("group.protocol");
    }

    @Test
    void givesUpALeaveThatIsAlwaysRefused() {
        Reader reader = member(HEARTBEAT);
        expectNumbers(reader, 0, 100);
        Fault fault = proxy.on(LEAVE_GROUP).refuse(Errors.NOT_COORDINATOR);

        reader.close();

        // A second of attempts, 10 ms apart. All of the close's ten seconds would allow many more.
        assertThat(fault.hits()).isBetween(1, 102);
    }

    /** A member of the group protocol that this API belongs to. */
    private Reader member(ApiKeys api, String... settings) {
        String protocol = api == CONSUMER_GROUP_HEARTBEAT ? "consumer" : "classic";
        return reader(Map.of("bootstrap.servers", proxy.bootstrapServers(), "group.protocol", protocol), settings)
                .subscribe(HUNDRED.topic());
    }
}
