package io.penstock.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.Route;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is believed when brokers disagree. */
class ClusterViewTest {

    private static final String TOPIC = "orders";
    private static final Uuid FIRST = Uuid.randomUuid();
    private static final Uuid SECOND = Uuid.randomUuid();

    private final LoopClock clock = new LoopClock();
    private final Brokers brokers =
            new Brokers(new AdminClientConfig(Map.of("bootstrap.servers", "broker.invalid:99")), clock);
    private final ClusterView view = new ClusterView(brokers, clock);
    private int clusterSize = 3;
    private boolean allTopics;

    @Test
    void oneBrokerCannotReplaceATopicHoweverLongItInsists() {
        tell(1, FIRST);
        for (int i = 0; i < 5; i++) {
            tell(3, SECOND);
            clock.set(clock.now() + 60_000);
        }
        assertThat(view.topicId(TOPIC)).isEqualTo(FIRST);
        assertThat(view.isDisputed(TOPIC)).isTrue();

        tell(1, FIRST);
        tell(2, FIRST);
        assertThat(view.isDisputed(TOPIC)).isFalse();
    }

    @Test
    void twoBrokersReplaceATopicAndTheThirdCannotBringItBack() {
        tell(3, FIRST);
        tell(1, SECOND);
        tell(3, FIRST);
        tell(2, SECOND);
        assertThat(view.topicId(TOPIC)).isEqualTo(SECOND);

        clock.set(60_000);
        tell(3, FIRST);
        assertThat(view.topicId(TOPIC)).isEqualTo(SECOND);
    }

    @Test
    void aBootstrapAddressIsNoSecondBroker() {
        tell(1, FIRST);
        tell(3, SECOND);
        tell(99, SECOND);

        assertThat(view.topicId(TOPIC)).isEqualTo(FIRST);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTopicIsGoneOnlyWhenTwoBrokersSaySo(boolean byPattern) {
        allTopics = byPattern;
        tell(1, FIRST);
        tell(3, null);
        assertThat(view.topic(TOPIC)).isNotNull();
        assertThat(view.isNew(new TopicPartition(TOPIC, 0))).isFalse();

        tell(2, null);
        assertThat(view.isAbsent(TOPIC)).isTrue();
    }

    @Test
    void theOnlyBrokerIsBelievedAtOnce() {
        clusterSize = 1;
        tell(1, FIRST);
        tell(1, SECOND);

        assertThat(view.topicId(TOPIC)).isEqualTo(SECOND);
    }

    @Test
    void threeBrokersOfALargeClusterTakeTurnsAndOneThatFailsIsReplaced() {
        clusterSize = 30;
        tell(1, FIRST);
        Set<Route> panel = takeTurns();
        assertThat(panel).hasSize(3);

        Route failed = brokers.any();
        brokers.failed(failed);
        assertThat(takeTurns()).hasSize(3).doesNotContain(failed);
    }

    @Test
    void knowsABrokerAsDroppedUntilItIsListedAgain() {
        Route coordinator = route(3).on(Route.Lane.GROUP);
        tell(1, FIRST);
        clusterSize = 2;
        tell(1, FIRST);
        assertThat(brokers.wasDropped(coordinator)).isTrue();

        clusterSize = 3;
        tell(1, FIRST);
        assertThat(brokers.wasDropped(coordinator)).isFalse();
    }

    private Set<Route> takeTurns() {
        Set<Route> asked = new HashSet<>();
        for (int i = 0; i < 10; i++) {
            asked.add(brokers.any());
            brokers.passTurn(brokers.any());
        }
        return asked;
    }

    /** The broker says that the topic has this id, or with null that there is no such topic. */
    private void tell(int broker, Uuid id) {
        MetadataResponseData response = new MetadataResponseData();
        IntStream.rangeClosed(1, clusterSize)
                .forEach(node -> response.brokers()
                        .add(new MetadataResponseData.MetadataResponseBroker()
                                .setNodeId(node)
                                .setHost("broker.invalid")
                                .setPort(node)));
        var topic = new MetadataResponseData.MetadataResponseTopic().setName(TOPIC);
        if (id != null) {
            response.topics()
                    .add(topic.setTopicId(id)
                            .setPartitions(List.of(new MetadataResponseData.MetadataResponsePartition())));
        } else if (!allTopics) {
            response.topics().add(topic.setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code()));
        }
        view.update(route(broker), response, 12, allTopics);
    }

    private static Route route(int broker) {
        return new Route("broker.invalid", broker, Route.Lane.CONTROL);
    }
}
