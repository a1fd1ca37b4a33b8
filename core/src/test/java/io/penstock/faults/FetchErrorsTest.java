package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.ProxiedRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The reset policy is "latest" here, so that any reset would show as missing records. */
class FetchErrorsTest extends ProxyFixture {

    @ParameterizedTest
    @EnumSource(
            names = {
                "NOT_LEADER_OR_FOLLOWER",
                "FENCED_LEADER_EPOCH",
                "REPLICA_NOT_AVAILABLE",
                "KAFKA_STORAGE_ERROR",
                "OFFSET_NOT_AVAILABLE",
                "UNKNOWN_TOPIC_OR_PARTITION",
                "UNKNOWN_TOPIC_ID",
                "INCONSISTENT_TOPIC_ID"
            })
    void refreshesMetadataAndKeepsThePosition(Errors error) {
        Fault fault = failFetched(proxy.on(FETCH).times(2), error);

        expectNumbers(readerAt(10), 10, 100);

        assertThat(fault.hits()).isEqualTo(2);
        expectMetadataRequestAfterFirstFetch();
    }

    @ParameterizedTest
    @EnumSource(names = {"UNKNOWN_LEADER_EPOCH", "UNKNOWN_SERVER_ERROR", "INVALID_TXN_STATE"})
    void retriesWithBackOff(Errors error) {
        failFetched(proxy.on(FETCH).times(3), error);

        expectNumbers(readerAt(10, "retry.backoff.ms=100"), 10, 100);

        List<ProxiedRequest> fetches = proxy.requests(FETCH);
        assertThat(Duration.ofNanos(
                        fetches.get(3).arrivalNanos() - fetches.get(0).arrivalNanos()))
                .isGreaterThan(Duration.ofMillis(200));
    }

    @ParameterizedTest
    @EnumSource(names = {"TOPIC_AUTHORIZATION_FAILED", "CORRUPT_MESSAGE", "UNSUPPORTED_COMPRESSION_TYPE"})
    void raisesAndKeepsThePosition(Errors error) {
        Fault fault = failFetched(proxy.on(FETCH), error);
        Reader reader = readerAt(10);

        assertThat(firstError(reader))
                .isInstanceOf(error.exception().getClass())
                .hasMessageContaining(HUNDRED.topic());

        fault.close();
        expectRecovery(reader, 10, 100);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "FETCH_SESSION_ID_NOT_FOUND",
                "INVALID_FETCH_SESSION_EPOCH",
                "FETCH_SESSION_TOPIC_ID_ERROR",
                "UNKNOWN_SERVER_ERROR"
            })
    void startsTheSessionAgainWithAFullRequest(Errors error) {
        TopicPartition partition = newPartition(Map.of());
        Reader reader = reader().assign(partition);
        Fault fault = proxy.on(FETCH)
                .times(1)
                .when(request -> fetch(request).sessionEpoch() == 2)
                .refuse(error);
        pollUntil(() -> count(FETCH) >= 4);

        FetchRequestData refused = fetch(proxy.requests(FETCH).get(2));
        FetchRequestData next = fetch(proxy.requests(FETCH).get(3));
        assertThat(fault.hits()).isOne();
        assertThat(refused.topics())
                .as("an incremental request lists no unchanged partition")
                .isEmpty();
        assertThat(next.sessionEpoch()).isZero();
        assertThat(next.sessionId()).isEqualTo(error == Errors.FETCH_SESSION_ID_NOT_FOUND ? 0 : refused.sessionId());
        assertThat(next.topics()).hasSize(1);
        KAFKA.sendNumbers(partition, 0, 10);
        expectNumbers(reader, 0, 10);
    }

    @Test
    void discardsAResponseWithAPartitionThatWasNotAskedFor() {
        rewriteFetched(proxy.on(FETCH).times(1), fetched -> fetched.setPartitionIndex(7));

        expectNumbers(readerAt(10), 10, 100);

        assertThat(fetch(proxy.requests(FETCH).get(1)).sessionEpoch()).isZero();
    }

    @Test
    void sendsFullRequestsToABrokerThatGrantsNoSession() {
        proxy.on(FETCH).rewrite(FetchResponseData.class, response -> response.setSessionId(0));

        expectNumbers(readerAt(10), 10, 100);
        pollThrough(2, FETCH);

        assertThat(proxy.requests(FETCH))
                .allMatch(request -> fetch(request).topics().size() == 1);
    }

    @Test
    void resetsByPolicyWhenTheLeaderLacksTheOffset() {
        Reader reader = readerAt(500, "auto.offset.reset=earliest");

        expectNumbers(reader, 0, 100);
    }

    @Test
    void raisesWhenTheLeaderLacksTheOffsetAndThereIsNoPolicy() {
        Reader reader = readerAt(500, "auto.offset.reset=none");

        assertThat(firstError(reader))
                .isInstanceOfSatisfying(
                        OffsetOutOfRangeException.class,
                        error -> assertThat(error.offsetOutOfRangePartitions()).isEqualTo(Map.of(HUNDRED, 500L)));
        assertThat(reader.consumer.position(HUNDRED)).isEqualTo(500);
    }

    @ParameterizedTest
    @ValueSource(longs = {10, 500})
    void dropsTheAnswerToAFetchFromBeforeASeek(long firstPosition) {
        Fault held = proxy.on(FETCH).times(1).holdResponse();
        Reader reader = readerAt(firstPosition);
        pollUntil(() -> held.hits() == 1);

        reader.consumer.seek(HUNDRED, 50);
        reader.consumer.position(HUNDRED);
        held.close();

        expectNumbers(reader, 50, 100);
    }

    @Test
    void servesEveryPartitionWhenOnlyOneBatchFitsAResponse() throws IOException {
        String topic = KAFKA.createTopic(3);
        TopicPartition[] partitions = new TopicPartition[3];
        Arrays.setAll(partitions, index -> new TopicPartition(topic, index));
        for (TopicPartition partition : partitions) {
            for (String number : numbers(0, 20)) {
                HandMadeBatches.produce(KAFKA, partition, HandMadeBatches.plain(2, List.of(number)));
            }
        }
        Reader reader =
                reader("fetch.max.bytes=1", "max.partition.fetch.bytes=1").assign(partitions);
        reader.consumer.seekToBeginning(List.of(partitions));
        Arrays.stream(partitions).forEach(reader.consumer::position);

        pollUntil(() -> reader.records.size() == 60);

        assertThat(reader.records.subList(0, 39)).map(ConsumerRecord::partition).contains(0, 1, 2);
        assertThat(partitions)
                .allSatisfy(each -> assertThat(reader.values(each)).isEqualTo(numbers(0, 20)));
    }

    private Reader readerAt(long offset, String... settings) {
        String[] all = Stream.concat(Stream.of("auto.offset.reset=latest"), Stream.of(settings))
                .toArray(String[]::new);
        Reader reader = reader(all).assign(HUNDRED);
        reader.consumer.seek(HUNDRED, offset);
        return reader;
    }

    private void expectMetadataRequestAfterFirstFetch() {
        long firstFetch = proxy.requests(FETCH).get(0).arrivalNanos();
        pollUntil(() -> proxy.requests(METADATA).stream().anyMatch(request -> request.arrivalNanos() > firstFetch));
    }

    private static FetchRequestData fetch(ProxiedRequest request) {
        return request.body(FetchRequestData.class);
    }
}
