package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Test;

/** What the engine cannot read shows as a stall with a cause. */
class StandstillTest extends ListenerFixture {

    private ListenerRuntime startImpatient() {
        return start(settings(Mode.POOL_BY_KEY).stallTimeout(Duration.ofSeconds(2)), recording());
    }

    @Test
    void recordsBehindAnOpenTransactionAreLagAndThenAStall() {
        createTopic(1);
        try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of("transactional.id", group))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(record(0, "open", "0"));
            producer.flush();
            send(0, 1, 1001);
            ListenerRuntime listener = startImpatient();

            ListenerStatus.Partition stalled = awaitStatus(listener, ListenerStatus.Partition::stalled);
            assertThat(stalled.lag()).isEqualTo(1001);
            assertThat(listener.status().problems()).anyMatch(text -> text.contains("open transaction at offset 0"));
            assertThat(handled).isEmpty();

            listener.pause(List.of(partition(0)));
            eventually().until(() -> !listener.status().stalled());
            listener.resume(List.of(partition(0)));
            eventually().until(() -> listener.status().stalled());

            producer.commitTransaction();
            awaitHandled(1001);
            awaitStatus(listener, status -> !status.stalled() && status.lag() == 0);
        }
    }

    @Test
    void aMissingTopicIsAStallUntilItIsCreated() {
        topic = KafkaCluster.uniqueName("misspelt");
        ListenerRuntime listener = startImpatient();

        eventually().until(() -> listener.status().stalled());
        assertThat(listener.status().problems()).contains("Topic " + topic + " stands still: it does not exist");

        kafka.createTopic(new NewTopic(topic, 1, (short) 1));
        eventually().until(() -> !listener.status().stalled());
    }
}
