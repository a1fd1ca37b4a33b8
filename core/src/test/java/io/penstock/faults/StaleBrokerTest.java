package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FOR_LEADER_EPOCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.ProxiedRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Three brokers, of which one is cut off from the controller and goes on answering. It led every partition here, and the
 * groups. A cut takes seconds, so the tests share one: the test that needs consumers from before it runs first.
 */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StaleBrokerTest extends ReadersFixture {

    private static final TopicPartition OFFSETS = new TopicPartition("__consumer_offsets", 0);
    private static final String OLD_GROUP = "committed-before-and-after";

    @AutoClose
    private static KafkaCluster kafka;

    @AutoClose
    private static KafkaClients healthy;

    private static int stale;
    private static TopicPartition followed;
    private static TopicPartition grown;
    private static TopicPartition recreated;

    /** It leads to the stale broker first. */
    @AutoClose
    private final KafkaProxy proxy = new KafkaProxy(kafka.broker(stale).address());

    @BeforeAll
    static void startCluster() {
        kafka = KafkaCluster.builder().brokers(3).start();
        kafka.commit("creates-the-offsets-topic", new TopicPartition(kafka.createTopic(1), 0), 0);
        stale = kafka.describe(OFFSETS.topic()).partitions().get(0).leader().id();
        followed = ledByTheStaleBroker();
        grown = ledByTheStaleBroker();
        recreated = ledByTheStaleBroker();
        kafka.commit(OLD_GROUP, grown, 10);
        List.of(OFFSETS, followed, grown, recreated)
                .forEach(partition -> await().atMost(PATIENCE).until(() -> inSync(partition) == 3));
    }

    private static TopicPartition ledByTheStaleBroker() {
        List<Integer> replicas = List.of(stale, stale % 3 + 1, (stale + 1) % 3 + 1);
        String topic = kafka.createTopic(new NewTopic(KafkaCluster.uniqueName("replicated"), Map.of(0, replicas)));
        TopicPartition partition = new TopicPartition(topic, 0);
        kafka.sendNumbers(partition, 0, 100);
        return partition;
    }

    private static int inSync(TopicPartition partition) {
        return kafka.describe(partition.topic()).partitions().get(0).isr().size();
    }

    private static void cutOnce() {
        if (healthy != null) {
            return;
        }
        kafka.cutOffFromController(stale);
        healthy = kafka.clientsWithout(stale);
        healthy.sendNumbers(grown, 100, 1200);
        healthy.commit(OLD_GROUP, grown, 1100);
        healthy.deleteTopic(recreated.topic());
        healthy.createTopic(new NewTopic(recreated.topic(), 1, (short) 2));
        healthy.sendNumbers(recreated, 0, 50);
    }

    @Test
    @Order(1)
    void followsTheNewLeaderAndCoordinatorThoughTheOldOneGivesNoError() {
        List<Reader> readers = List.of(
                reader("group.id=by-hand").assign(followed),
                reader("group.id=classic").subscribe(followed.topic()),
                reader("group.id=by-epoch", BY_EPOCH).subscribe(followed.topic()));
        readers.forEach(reader -> expectNumbers(reader, 0, 100));

        cutOnce();
        healthy.sendNumbers(followed, 100, 200);

        for (Reader reader : readers) {
            expectNumbers(reader, 100, 200);
            reader.consumer.commitSync();
            assertThat(healthy.committed(reader.consumer.groupMetadata().groupId(), followed))
                    .isEqualTo(200);
        }
    }

    @Test
    void keepsAnOffsetOfANewerEpochUntilABrokerKnowsThatEpoch() {
        cutOnce();
        Reader reader = reader().assign(grown);
        try (Fault others = silenceTheOthers()) {
            reader.consumer.seek(grown, new OffsetAndMetadata(1100, Optional.of(1), ""));
            pollUntil(() -> askedOfTheStaleBroker(OFFSET_FOR_LEADER_EPOCH) >= 5 || !reader.records.isEmpty());
            assertThat(others.hits()).isPositive();
        }

        expectNumbers(reader, 1100, 1200);
    }

    @Test
    void keepsAnOffsetWithoutAnEpochThatIsBeyondTheStaleLog() {
        cutOnce();
        Reader reader = reader().assign(grown);
        try (Fault others = silenceTheOthers()) {
            reader.consumer.seek(grown, 1100);
            pollUntil(() -> askedOfTheStaleBroker(FETCH) >= 10);
            assertThat(others.hits()).isPositive();
        }

        expectNumbers(reader, 1100, 1200);
    }

    @Test
    void doesNotStartFromWhatTheOldCoordinatorRemembers() {
        cutOnce();

        expectNumbers(reader("group.id=" + OLD_GROUP).assign(grown), 1100, 1200);
    }

    @Test
    void doesNotTakeTheEndOfTheStaleLogForTheLatestOffset() {
        cutOnce();

        assertThat(reader("auto.offset.reset=latest").assign(grown).consumer.position(grown))
                .isEqualTo(1200);
    }

    @Test
    void doesNotRewindATopicThatTheStaleBrokerKnowsByAnOldId() {
        cutOnce();
        healthy.commit(group, recreated, 40);

        expectNumbers(reader().assign(recreated), 40, 50);
    }

    @Test
    void findsATopicThatTheStaleBrokerHasNeverHeardOf() {
        cutOnce();
        TopicPartition partition = new TopicPartition(healthy.createTopic(1), 0);
        healthy.sendNumbers(partition, 0, 10);

        expectNumbers(reader("allow.auto.create.topics=false").subscribe(partition.topic()), 0, 10);
    }

    private Reader reader(String... settings) {
        return reader(Map.of("bootstrap.servers", proxy.bootstrapServers()), settings);
    }

    private Fault silenceTheOthers() {
        return proxy.on(METADATA).when(request -> !isStale(request)).cutRequest();
    }

    private long askedOfTheStaleBroker(ApiKeys api) {
        return proxy.requests(api).stream().filter(StaleBrokerTest::isStale).count();
    }

    private static boolean isStale(ProxiedRequest request) {
        return request.broker().equals(kafka.broker(stale).address());
    }
}
