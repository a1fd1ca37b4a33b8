package io.penstock.internal.group;

import io.penstock.internal.support.StepContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The configured assignors of a classic member, and the leader's work with them. Every call into an assignor goes through
 * the {@link AssignorRunner}, and uses only what the engine thread has handed to it. Owned by the engine thread.
 */
final class Assignors {

    private static final Logger LOG = LoggerFactory.getLogger(Assignors.class);

    private final List<ConsumerPartitionAssignor> assignors;
    private final AssignorRunner runner;
    private final Executor mailbox;
    private final boolean cooperative;
    private final String rack;

    Assignors(StepContext context, AssignorRunner runner) {
        AbstractConfig config = context.config();
        this.runner = runner;
        this.mailbox = context.mailbox();
        this.assignors = ConsumerPartitionAssignor.getAssignorInstances(
                config.getList(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG),
                config.originals(Map.of(ConsumerConfig.CLIENT_ID_CONFIG, context.clientId())));
        this.cooperative = allSupport(ConsumerPartitionAssignor.RebalanceProtocol.COOPERATIVE);
        this.rack = config.getString(ConsumerConfig.CLIENT_RACK_CONFIG);
        if (!cooperative && !allSupport(ConsumerPartitionAssignor.RebalanceProtocol.EAGER)) {
            throw new ConfigException(
                    "The assignors in partition.assignment.strategy have no rebalance protocol in common");
        }
    }

    private boolean allSupport(ConsumerPartitionAssignor.RebalanceProtocol protocol) {
        return assignors.stream()
                .allMatch(assignor -> assignor.supportedProtocols().contains(protocol));
    }

    boolean isEmpty() {
        return assignors.isEmpty();
    }

    boolean isCooperative() {
        return cooperative;
    }

    /** What a join tells the leader, once for each assignor. */
    CompletableFuture<List<JoinGroupRequestData.JoinGroupRequestProtocol>> offer(
            Set<String> topics, Set<TopicPartition> owned, int generation, boolean holdsUpCommits) {
        return submit(
                () -> assignors.stream()
                        .map(assignor -> new JoinGroupRequestData.JoinGroupRequestProtocol()
                                .setName(assignor.name())
                                .setMetadata(ConsumerProtocolCodec.subscription(
                                        topics, assignor.subscriptionUserData(topics), owned, generation, rack)))
                        .toList(),
                holdsUpCommits);
    }

    /** The leader's assignment for every member. */
    CompletableFuture<List<SyncGroupRequestData.SyncGroupRequestAssignment>> assign(
            JoinGroupResponseData join, Cluster cluster) {
        return submit(() -> computeAssignments(join, cluster), true);
    }

    /** Tells the assignor of this member's assignment, just before the caller hears of it. */
    void announce(String name, ConsumerPartitionAssignor.Assignment assignment, ConsumerGroupMetadata member) {
        runner.runBeforeNextOnAssigned(() -> named(name).onAssignment(assignment, member));
    }

    private <T> CompletableFuture<T> submit(Supplier<T> call, boolean holdsUpCommits) {
        CompletableFuture<T> result = runner.submit(call, holdsUpCommits);
        // The empty message wakes the engine, whose next step finds the result.
        result.whenComplete((value, error) -> mailbox.execute(() -> {}));
        return result;
    }

    private ConsumerPartitionAssignor named(String name) {
        return assignors.stream()
                .filter(assignor -> assignor.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new KafkaException("The group chose assignor " + name + ", which was not offered"));
    }

    static Map<String, ConsumerPartitionAssignor.Subscription> subscriptions(JoinGroupResponseData join) {
        Map<String, ConsumerPartitionAssignor.Subscription> members = new HashMap<>();
        for (JoinGroupResponseData.JoinGroupResponseMember member : join.members()) {
            ConsumerPartitionAssignor.Subscription subscription = read(member);
            subscription.setGroupInstanceId(Optional.ofNullable(member.groupInstanceId()));
            members.put(member.memberId(), subscription);
        }
        return members;
    }

    /** An unreadable subscription counts as empty, so that one member cannot keep the others from their partitions. */
    private static ConsumerPartitionAssignor.Subscription read(JoinGroupResponseData.JoinGroupResponseMember member) {
        try {
            return ConsumerProtocolCodec.readSubscription(member.metadata());
        } catch (RuntimeException e) {
            LOG.warn(
                    "The subscription of member {} cannot be read, so it gets no partitions: {}",
                    member.memberId(),
                    e.toString());
            return new ConsumerPartitionAssignor.Subscription(List.of());
        }
    }

    private List<SyncGroupRequestData.SyncGroupRequestAssignment> computeAssignments(
            JoinGroupResponseData join, Cluster cluster) {
        Map<String, ConsumerPartitionAssignor.Subscription> members = subscriptions(join);
        Set<TopicPartition> claimed = new HashSet<>();
        Map<String, Set<TopicPartition>> claims = new HashMap<>();
        members.forEach((member, subscription) -> claims.put(member, Set.copyOf(subscription.ownedPartitions())));
        claims.values().forEach(claimed::addAll);
        List<SyncGroupRequestData.SyncGroupRequestAssignment> assignments = new ArrayList<>();
        named(join.protocolName())
                .assign(cluster, new ConsumerPartitionAssignor.GroupSubscription(members))
                .groupAssignment()
                .forEach((member, assignment) -> {
                    // Whatever the assignor says, a partition that somebody still works on moves only in the next
                    // round.
                    Set<TopicPartition> own = claims.getOrDefault(member, Set.of());
                    List<TopicPartition> safe = assignment.partitions().stream()
                            .filter(partition ->
                                    !cooperative || own.contains(partition) || !claimed.contains(partition))
                            .toList();
                    assignments.add(new SyncGroupRequestData.SyncGroupRequestAssignment()
                            .setMemberId(member)
                            .setAssignment(ConsumerProtocolCodec.assignment(safe, assignment.userData())));
                });
        return assignments;
    }
}
