package io.penstock.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Subscription;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.Loopback;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine's thread against real sockets, with a caller that only looks at feeds. */
class ThreadedEngineTest {

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Map<TopicPartition, PartitionFeed> feeds = new ConcurrentHashMap<>();

    private Engine start(Map<String, Object> properties) {
        return ThreadedEngine.start(
                new EngineConfig(properties, EngineConfig.Caller.DISPATCHING, () -> 1 << 20), new NoOpEngineListener() {
                    @Override
                    public void onFeed(PartitionFeed feed) {
                        feeds.put(feed.partition(), feed);
                    }
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void joinsFetchesCommitsAndLeaves(String protocol) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        TopicPartition partition = new TopicPartition(kafka.createTopic(1), 0);
        kafka.sendNumbers(partition, 0, 100);
        String group = KafkaCluster.uniqueName("group");
        Engine engine = start(Map.of(
                "bootstrap.servers",
                kafka.bootstrapServers(),
                "group.id",
                group,
                "group.protocol",
                protocol,
                "auto.offset.reset",
                "earliest"));

        engine.subscribe(Subscription.topics(List.of(partition.topic())));
        await().atMost(PATIENCE)
                .until(() -> feeds.containsKey(partition)
                        && feeds.get(partition).cursor().offset() == 100);
        engine.commitFeeds(Map.of(feeds.get(partition), new OffsetAndMetadata(40, "note")), PATIENCE)
                .get();

        assertThatThrownBy(() -> engine.commit(
                                Map.of(partition, new OffsetAndMetadata(1, "x".repeat(40_000))), PATIENCE, true)
                        .get())
                .hasMessageContaining("too long");
        assertThat(engine.committed(Set.of(partition), PATIENCE).get())
                .containsEntry(partition, new OffsetAndMetadata(40, "note"));
        assertThat(engine.listOffsets(Map.of(partition, Engine.LATEST), PATIENCE)
                        .get()
                        .get(partition)
                        .offset())
                .isEqualTo(100);
        assertThat(engine.describeTopics(Set.of(partition.topic(), "absent"), PATIENCE)
                        .get())
                .containsOnlyKeys(partition.topic());
        engine.close(PATIENCE, GroupMembershipOperation.DEFAULT).get();
        assertThat(kafka.admin()
                        .describeConsumerGroups(List.of(group))
                        .all()
                        .get()
                        .get(group)
                        .members())
                .isEmpty();
        assertThat(engine.committed(Set.of(partition), PATIENCE)).isCompletedExceptionally();
    }

    @Test
    void saysWhichBrokerDoesNotAnswer() throws Exception {
        String address = "127.0.0.1:" + Loopback.freePort();
        Engine engine = start(Map.of("bootstrap.servers", address, "group.id", "g"));

        engine.subscribe(Subscription.topics(List.of("orders")));

        await().atMost(PATIENCE).until(() -> !engine.status().reachable());
        assertThat(engine.status().problems()).singleElement().asString().contains(address, "refused");
        engine.close(PATIENCE, GroupMembershipOperation.DEFAULT).get();
    }

    @Test
    void keepsThePasswordOutOfAJaasSyntaxError() {
        Map<String, Object> properties = Map.of(
                "bootstrap.servers",
                "127.0.0.1:" + Loopback.freePort(),
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required password=a hunter2;");

        assertThatThrownBy(() -> start(properties))
                .hasMessageContaining("sasl.jaas.config")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }
}
