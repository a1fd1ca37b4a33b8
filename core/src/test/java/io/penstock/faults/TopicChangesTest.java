package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.ProxiedRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicChangesTest extends ProxyFixture {

    @ParameterizedTest
    @EnumSource(
            names = {
                "UNKNOWN_TOPIC_OR_PARTITION",
                "UNKNOWN_TOPIC_ID",
                "LEADER_NOT_AVAILABLE",
                "TOPIC_AUTHORIZATION_FAILED",
                "INVALID_TOPIC_EXCEPTION"
            })
    void keepsThePositionWhileMetadataHasAnErrorForTheTopic(Errors error) {
        TopicPartition partition = newPartition(Map.of());
        Reader reader = readerOfTen(partition);

        try (Fault fault = rewriteTopic(
                topic -> topic.setErrorCode(error.code()).partitions().clear())) {
            pollUntil(() -> fault.hits() >= 3);
            if (error.exception() instanceof RetriableException) {
                assertThat(reader.errors).isEmpty();
            } else {
                assertThat(firstError(reader)).isInstanceOf(error.exception().getClass());
            }
        }

        KAFKA.sendNumbers(partition, 10, 20);
        expectRecovery(reader, 10, 20);
    }

    @ParameterizedTest
    @EnumSource(names = {"LEADER_NOT_AVAILABLE", "LISTENER_NOT_FOUND", "REPLICA_NOT_AVAILABLE"})
    void keepsThePositionWhileAPartitionHasNoLeader(Errors error) {
        TopicPartition partition = newPartition(Map.of());
        Reader reader = readerOfTen(partition);

        try (Fault fault = rewriteTopic(topic -> topic.partitions()
                .get(0)
                .setErrorCode(error.code())
                .setLeaderId(-1)
                .setLeaderEpoch(-1))) {
            pollUntil(() -> fault.hits() >= 3);
            KAFKA.sendNumbers(partition, 10, 20);
        }

        expectNumbers(reader, 10, 20);
    }

    @Test
    void readsFromABrokerThatGivesNeitherEpochsNorTopicIds() {
        rewriteTopic(
                topic -> topic.setTopicId(Uuid.ZERO_UUID).partitions().get(0).setLeaderEpoch(-1));
        Reader reader = reader().subscribe(HUNDRED.topic());

        expectNumbers(reader, 0, 100);
        reader.consumer.commitSync();

        assertThat(proxy.requests(FETCH)).allMatch(request -> request.version() == 12);
        assertThat(KAFKA.committed(group, HUNDRED)).isEqualTo(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void readsPartitionsThatAreAddedLater(String protocol) throws Exception {
        TopicPartition first = newPartition(Map.of());
        Reader reader =
                reader("group.protocol=" + protocol, "metadata.max.age.ms=100").subscribe(first.topic());
        pollUntil(() -> reader.owns() == 1);

        KAFKA.admin()
                .createPartitions(Map.of(first.topic(), NewPartitions.increaseTo(2)))
                .all()
                .get();
        KAFKA.sendNumbers(new TopicPartition(first.topic(), 1), 0, 10);

        expectNumbers(reader, 0, 10);
    }

    @ParameterizedTest
    @CsvSource({"classic, name", "classic, pattern", "consumer, name", "consumer, pattern"})
    void readsATopicThatIsCreatedLater(String protocol, String subscribeBy) {
        String topic = KafkaCluster.uniqueName("later");
        Reader reader = reader("group.protocol=" + protocol, "metadata.max.age.ms=100");
        if (subscribeBy.equals("name")) {
            reader.subscribe(topic);
        } else {
            reader.consumer.subscribe(Pattern.compile(topic + ".*"), reader);
        }
        pollThrough(2, METADATA);

        KAFKA.createTopic(new NewTopic(topic, 1, (short) 1));
        KAFKA.sendNumbers(new TopicPartition(topic, 0), 0, 10);

        expectNumbers(reader, 0, 10);
    }

    @ParameterizedTest
    @CsvSource({"manual, 17", "classic, 17", "consumer, 17", "classic, 12"})
    void readsARecreatedTopicFromItsBeginning(String membership, short fetchVersion) {
        // Before version 13, a fetch names its topic and not the topic's id.
        limitVersion(FETCH, fetchVersion);
        TopicPartition partition = newPartition(Map.of());
        KAFKA.sendNumbers(partition, 0, 100);
        Reader reader = membership.equals("manual")
                ? reader().assign(partition)
                : reader("group.protocol=" + membership).subscribe(partition.topic());
        expectNumbers(reader, 0, 100);
        pauseUntilIdle(reader, partition);

        recreate(partition);
        reader.consumer.resume(reader.consumer.assignment());

        expectNumbers(reader, 1000, 1200);
        reader.consumer.commitSync();
        assertThat(KAFKA.committed(group, partition)).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"classic, 10", "consumer, 10", "classic, 9"})
    void neverCommitsAnOldTopicsOffsetToItsSuccessor(String protocol, short commitVersion) {
        // Before version 10, a commit names its topic and not the topic's id.
        limitVersion(OFFSET_COMMIT, commitVersion);
        TopicPartition partition = newPartition(Map.of());
        KAFKA.sendNumbers(partition, 0, 100);
        Reader reader = reader("group.protocol=" + protocol).subscribe(partition.topic());
        expectNumbers(reader, 0, 100);
        pauseUntilIdle(reader, partition);
        recreate(partition);

        reader.consumer.commitAsync();
        reader.close();

        expectNumbers(reader("group.protocol=" + protocol).subscribe(partition.topic()), 1000, 1200);
    }

    /** No fetch is then under way that could see the deletion. */
    private void pauseUntilIdle(Reader reader, TopicPartition partition) {
        reader.consumer.pause(List.of(partition));
        pollUntil(() -> {
            List<ProxiedRequest> fetches = proxy.requests(FETCH);
            return System.nanoTime() - fetches.get(fetches.size() - 1).arrivalNanos()
                    > Duration.ofMillis(600).toNanos();
        });
    }

    private void limitVersion(ApiKeys api, short version) {
        proxy.on(API_VERSIONS)
                .rewrite(
                        ApiVersionsResponseData.class,
                        response -> response.apiKeys().find(api.id).setMaxVersion(version));
    }

    private static void recreate(TopicPartition partition) {
        KAFKA.deleteTopic(partition.topic());
        KAFKA.createTopic(new NewTopic(partition.topic(), 1, (short) 1));
        // The shared producer remembers the old topic.
        try (KafkaClients fresh = new KafkaClients(KAFKA.bootstrapServers())) {
            fresh.sendNumbers(partition, 1000, 1200);
        }
    }

    /** With the policy "latest", so that a later reset would show. */
    private Reader readerOfTen(TopicPartition partition) {
        KAFKA.sendNumbers(partition, 0, 10);
        Reader reader =
                reader("auto.offset.reset=latest", "metadata.max.age.ms=50").assign(partition);
        reader.consumer.seek(partition, 0);
        expectNumbers(reader, 0, 10);
        return reader;
    }

    private Fault rewriteTopic(Consumer<MetadataResponseData.MetadataResponseTopic> change) {
        return proxy.on(METADATA)
                .rewrite(
                        MetadataResponseData.class,
                        response -> response.topics().forEach(change));
    }
}
