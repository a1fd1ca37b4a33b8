package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.FIND_COORDINATOR;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.SYNC_GROUP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.ProxiedRequest;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionFaultsTest extends ProxyFixture {

    static Stream<Arguments> everyExchange() {
        return Stream.of(
                        API_VERSIONS,
                        METADATA,
                        FIND_COORDINATOR,
                        JOIN_GROUP,
                        SYNC_GROUP,
                        HEARTBEAT,
                        CONSUMER_GROUP_HEARTBEAT,
                        OFFSET_FETCH,
                        LIST_OFFSETS,
                        FETCH,
                        OFFSET_COMMIT)
                .flatMap(api -> Stream.of(Mishap.values()).map(mishap -> Arguments.of(api, mishap)));
    }

    enum Mishap {
        REQUEST_CUT,
        RESPONSE_CUT,
        RESPONSE_UNREADABLE;

        Fault inflict(Fault fault) {
            return switch (this) {
                case REQUEST_CUT -> fault.cutRequest();
                case RESPONSE_CUT -> fault.cutResponse();
                case RESPONSE_UNREADABLE -> fault.rewriteBytes(frame -> Arrays.copyOf(frame, 5));
            };
        }
    }

    @ParameterizedTest
    @MethodSource("everyExchange")
    void readsAndCommitsEverythingOnceInSpiteOf(ApiKeys api, Mishap mishap) {
        Fault fault = mishap.inflict(proxy.on(api).times(2));
        // Static, so that the coordinator does not wait for a member id that it gave out in a lost response.
        Reader reader = reader(api == CONSUMER_GROUP_HEARTBEAT ? "group.protocol=consumer" : "group.instance.id=only")
                .subscribe(HUNDRED.topic());

        expectNumbers(reader, 0, 100);
        reader.consumer.commitSync();

        pollUntil(() -> fault.hits() == 2);
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
        assertThat(reader.lost).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"API_VERSIONS", "METADATA", "OFFSET_FETCH", "FETCH"})
    void givesUpOnASilentConnection(ApiKeys api) {
        KAFKA.commit(group, HUNDRED, 10);
        Fault silence = proxy.on(api).times(1).holdResponse();

        expectNumbers(
                reader("auto.offset.reset=latest", "request.timeout.ms=700", "socket.connection.setup.timeout.ms=700")
                        .assign(HUNDRED),
                10,
                100);

        assertThat(silence.hits()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void keepsOrderAndMembershipWhileSlowConnectionsKeepBreaking(String protocol) {
        TopicPartition partition = newPartition(Map.of());
        proxy.setLatency(Duration.ofMillis(5));
        Reader reader = reader("group.protocol=" + protocol).subscribe(partition.topic());
        pollUntil(() -> reader.owns() == 1);

        for (int sent = 0; sent < 200; sent += 20) {
            KAFKA.sendNumbers(partition, sent, sent + 20);
            proxy.cutConnections();
            expectNumbers(reader, sent, sent + 20);
            reader.consumer.commitSync();
        }

        assertThat(reader.assigned).containsExactly(partition);
        assertThat(KAFKA.committed(group, partition)).isEqualTo(200);
    }

    @Test
    void waitsForBrokersThatAreDownAtStartUp() {
        proxy.setReachable(false);
        Reader reader = reader().subscribe(HUNDRED.topic());
        assertThatThrownBy(() -> reader.consumer.listTopics(Duration.ofMillis(300)))
                .isInstanceOf(TimeoutException.class);

        proxy.setReachable(true);

        expectNumbers(reader, 0, 100);
    }

    @Test
    void heartbeatsAndLooksUpOffsetsWhileAFetchIsHeld() {
        Fault held = proxy.on(FETCH).hold();
        Reader reader = reader("request.timeout.ms=300000").subscribe(HUNDRED.topic());
        pollUntil(() -> held.hits() > 0);

        pollThrough(3, HEARTBEAT);

        assertThat(reader.consumer.endOffsets(List.of(HUNDRED))).containsEntry(HUNDRED, 100L);
        held.close();
    }

    @Test
    void stepsDownForABrokerThatRefusesItsApiVersionsVersion() {
        Fault fault =
                proxy.on(API_VERSIONS).when(request -> request.version() > 2).refuse(Errors.UNSUPPORTED_VERSION);

        expectNumbers(reader().assign(HUNDRED), 0, 100);

        assertThat(fault.hits()).isPositive();
    }

    @Test
    void stepsDownForABrokerThatHangsUpOnItsApiVersionsVersion() {
        Fault fault =
                proxy.on(API_VERSIONS).when(request -> request.version() > 3).cutRequest();

        expectNumbers(reader().assign(HUNDRED), 0, 100);

        assertThat(fault.hits()).isPositive();
    }

    @Test
    void reconnectsAfterAnyOtherApiVersionsError() {
        Fault fault = proxy.on(API_VERSIONS).times(2).refuse(Errors.UNKNOWN_SERVER_ERROR);

        expectNumbers(reader().assign(HUNDRED), 0, 100);

        assertThat(fault.hits()).isEqualTo(2);
    }

    @Test
    void holdsAThrottledConnectionForAsLongAsTheBrokerAsks() {
        proxy.on(FETCH)
                .times(1)
                .rewrite(
                        FetchResponseData.class,
                        response -> response.setThrottleTimeMs(600)
                                .setSessionId(0)
                                .responses()
                                .clear());

        expectNumbers(reader("request.timeout.ms=500").assign(HUNDRED), 0, 100);

        List<ProxiedRequest> fetches = proxy.requests(FETCH);
        assertThat(Duration.ofNanos(
                        fetches.get(1).arrivalNanos() - fetches.get(0).arrivalNanos()))
                .isGreaterThan(Duration.ofMillis(590));
    }

    @Test
    @Tag("long")
    void readsABacklogUnderAQuotaWithNoErrorAndNoRebalance() throws Exception {
        TopicPartition partition = newPartition(Map.of());
        KAFKA.sendNumbers(partition, 0, 10_000);
        ClientQuotaEntity client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, group));
        KAFKA.admin()
                .alterClientQuotas(List.of(new ClientQuotaAlteration(
                        client, List.of(new ClientQuotaAlteration.Op("consumer_byte_rate", 10_240.0)))))
                .all()
                .get();
        await().atMost(PATIENCE)
                .until(() -> KAFKA.admin()
                        .describeClientQuotas(ClientQuotaFilter.all())
                        .entities()
                        .get()
                        .containsKey(client));
        Fault throttled = proxy.on(FETCH)
                .rewriteIf(FetchResponseData.class, response -> response.throttleTimeMs() > 0, response -> {});
        Reader reader =
                reader("client.id=" + group, "max.partition.fetch.bytes=20000").subscribe(partition.topic());

        expectNumbers(reader, 0, 10_000);

        assertThat(throttled.hits()).isPositive();
        assertThat(reader.assigned).containsExactly(partition);
    }

    @Test
    void returnsToTheBootstrapServersWhenEveryKnownBrokerIsGone() {
        TopicPartition partition = newPartition(Map.of());
        KAFKA.sendNumbers(partition, 0, 10);
        Reader reader;
        try (KafkaProxy oldAddress = KAFKA.proxy();
                Fault advertising = advertise(oldAddress)) {
            reader = reader().assign(partition);
            expectNumbers(reader, 0, 10);
            assertThat(count(FETCH)).isZero();
        }

        KAFKA.sendNumbers(partition, 10, 20);

        expectNumbers(reader, 10, 20);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void returnsToTheBootstrapServersWhenToldToOrLeftWithoutMetadata(boolean told) {
        try (KafkaProxy oldAddress = KAFKA.proxy()) {
            Fault advertising = advertise(oldAddress);
            Reader reader = reader("metadata.max.age.ms=100", "metadata.recovery.rebootstrap.trigger.ms=1000")
                    .assign(HUNDRED);
            expectNumbers(reader, 0, 100);
            pollUntil(() -> !oldAddress.requests(METADATA).isEmpty());
            advertising.close();

            oldAddress
                    .on(METADATA)
                    .rewrite(
                            MetadataResponseData.class,
                            response -> response.setErrorCode(told ? Errors.REBOOTSTRAP_REQUIRED.code() : 0)
                                    .brokers()
                                    .clear());

            pollThrough(1, FETCH);
            assertThat(reader.errors).isEmpty();
        }
    }

    @Test
    void stopsWhenTheBrokersTurnOutToBeAnotherCluster() {
        Reader reader = reader("metadata.max.age.ms=100").assign(HUNDRED);
        expectNumbers(reader, 0, 100);

        proxy.on(METADATA).rewrite(MetadataResponseData.class, response -> response.setClusterId("another-cluster"));

        assertThat(firstError(reader)).hasMessageContaining("another-cluster");
    }

    /** Makes the bootstrap server name another proxy as the broker. */
    private Fault advertise(KafkaProxy other) {
        int port = URI.create("kafka://" + other.bootstrapServers()).getPort();
        return proxy.on(METADATA)
                .rewrite(
                        MetadataResponseData.class,
                        response -> response.brokers().forEach(broker -> broker.setPort(port)));
    }
}
