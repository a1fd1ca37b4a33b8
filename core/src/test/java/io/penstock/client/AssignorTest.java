package io.penstock.client;

import static io.penstock.client.Client.partitionOf;
import static io.penstock.client.Client.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaCluster;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An application's assignor runs on the thread that polls, and may use the consumer. */
class AssignorTest implements ConsumerRebalanceListener {

    private static final String HOOK = "test.assignor.hook";

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final Map<String, Object> settings = Member.settings(
            "classic", "partition.assignment.strategy", HookedAssignor.class.getName(), HOOK, (Hook) this::onCall);
    private final String group = (String) settings.get("group.id");
    private final Thread poller = Thread.currentThread();
    private final List<String> calls = new ArrayList<>();
    private Hook hook = call -> {};

    @AutoClose
    private Consumer<String, String> consumer;

    private interface Hook {
        void before(String call);
    }

    /** Kafka's cooperative assignor, with a hook before each call. */
    public static final class HookedAssignor implements ConsumerPartitionAssignor, Configurable {

        private final ConsumerPartitionAssignor sticky = new CooperativeStickyAssignor();
        private Hook hook;

        @Override
        public void configure(Map<String, ?> configs) {
            hook = (Hook) configs.get(HOOK);
        }

        @Override
        public String name() {
            return sticky.name();
        }

        @Override
        public List<RebalanceProtocol> supportedProtocols() {
            return sticky.supportedProtocols();
        }

        @Override
        public ByteBuffer subscriptionUserData(Set<String> topics) {
            hook.before("subscriptionUserData");
            return sticky.subscriptionUserData(topics);
        }

        @Override
        public GroupAssignment assign(Cluster cluster, GroupSubscription members) {
            hook.before("assign");
            return sticky.assign(cluster, members);
        }

        @Override
        public void onAssignment(Assignment assignment, ConsumerGroupMetadata member) {
            hook.before("onAssignment");
            sticky.onAssignment(assignment, member);
        }
    }

    @ParameterizedTest
    @EnumSource
    void itsCallsAndTheListenersComeInKafkasOrderOnThePollingThread(Client client) {
        String topic = kafka.createTopic(2);
        subscribe(client, topic);
        pollUntilOwning(2);
        calls.clear();

        try (Member other = new Member(
                        Client.KAFKA,
                        Member.settings(
                                "classic",
                                "group.id",
                                group,
                                "partition.assignment.strategy",
                                CooperativeStickyAssignor.class.getName()))
                .subscribe(topic)) {
            Client.pollUntil(consumer, records -> {
                other.poll();
                return other.owned.size() == 1 && calls.size() >= 9;
            });
        }

        assertThat(calls)
                .containsExactly(
                        "subscriptionUserData",
                        "assign",
                        "revoked",
                        "onAssignment",
                        "assigned",
                        "subscriptionUserData",
                        "assign",
                        "onAssignment",
                        "assigned");
    }

    @ParameterizedTest
    @EnumSource
    void itMayReadCommittedOffsetsButNotCommit(Client client) {
        TopicPartition partition = partitionOf(5);
        kafka.commit(group, partition, 3);
        List<Object> outcomes = new ArrayList<>();
        on("assign", () -> {
            outcomes.add(consumer.committed(Set.of(partition)).get(partition).offset());
            outcomes.add(catchThrowable(() -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(4))))
                    .getClass());
        });
        subscribe(client, partition.topic());

        assertThat(pollValues(consumer, 2)).containsExactly("3", "4");

        assertThat(outcomes).containsExactly(3L, RebalanceInProgressException.class);
    }

    @ParameterizedTest
    @EnumSource
    void whatItThrowsOnAnAssignmentLeavesThePollAfterThePartitionsAreTaken(Client client) {
        RuntimeException failure = new IllegalStateException("from the assignor");
        on("onAssignment", () -> {
            throw failure;
        });
        subscribe(client, partitionOf(1).topic());

        assertThat(Client.pollFailure(consumer))
                .isExactlyInstanceOf(KafkaException.class)
                .hasMessage("User rebalance callback throws an error")
                .hasCause(failure);

        assertThat(consumer.assignment()).hasSize(1);
        assertThat(calls).endsWith("onAssignment", "assigned");
    }

    @ParameterizedTest
    @EnumSource
    void whatItThrowsWhileAssigningLeavesThePollAndTheNextPollTriesAgain(Client client) {
        RuntimeException failure = new IllegalStateException("from the assignor");
        on("assign", () -> {
            throw failure;
        });
        subscribe(client, partitionOf(1).topic());

        assertThat(Client.pollFailure(consumer)).isSameAs(failure);

        assertThat(pollValues(consumer, 1)).containsExactly("0");
    }

    @Test
    void aLeaderThatIsBetweenPollsKeepsItsSessionAndItsCommitRunsTheAssignor() {
        TopicPartition partition = partitionOf(5);
        settings.put("session.timeout.ms", 3_000);
        subscribe(Client.PENSTOCK, partition.topic());
        pollValues(consumer, 5);
        // A wakeup ends the poll in which the join starts, before the coordinator can have answered.
        on("subscriptionUserData", () -> {
            consumer.wakeup();
        });
        calls.clear();
        consumer.enforceRebalance();
        Client.pollFailure(consumer);
        long since = System.nanoTime();
        await().atMost(Client.PATIENCE)
                .until(() -> kafka.describeGroup(group).groupState() == GroupState.COMPLETING_REBALANCE
                        && System.nanoTime() - since > Duration.ofSeconds(4).toNanos());

        consumer.commitSync();

        assertThat(calls).containsExactly("subscriptionUserData", "assign");
        assertThat(kafka.committed(group, partition)).isEqualTo(5);
    }

    private void subscribe(Client client, String topic) {
        consumer = client.open(settings);
        consumer.subscribe(List.of(topic), this);
    }

    private void pollUntilOwning(int partitions) {
        Client.pollUntil(consumer, records -> consumer.assignment().size() == partitions);
    }

    /** Runs the action in the next such call. */
    private void on(String call, Runnable action) {
        AtomicBoolean due = new AtomicBoolean(true);
        hook = each -> {
            if (each.equals(call) && due.getAndSet(false)) {
                action.run();
            }
        };
    }

    private void onCall(String call) {
        calls.add(Thread.currentThread() == poller ? call : call + " on another thread");
        hook.before(call);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        onCall("assigned");
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        onCall("revoked");
    }
}
