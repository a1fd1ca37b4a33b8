package io.penstock.internal.group;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.PartitionListener;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.Network;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything that goes through the group coordinator: membership, commits and committed offsets. Owned by the engine
 * thread, but for the methods that describe it.
 */
public final class Group {

    private static final Logger LOG = LoggerFactory.getLogger(Group.class);

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final Coordinator coordinator;
    private final Committer committer;
    private final CommittedOffsets committed;
    private final HandOver handOver;
    private final Membership.Parts parts;
    private volatile Membership membership;
    private boolean closed;

    public Group(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            PartitionListener listener) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.coordinator =
                new Coordinator(context, network, metadata, requireNonNull(context.groupId()), this::failAll);
        this.committer = new Committer(context, coordinator, metadata, this::membership);
        this.committed = new CommittedOffsets(context, coordinator);
        this.handOver = new HandOver(context, subscriptions, listener, committer);
        this.parts = new Membership.Parts(
                context,
                coordinator,
                metadata,
                subscriptions,
                handOver,
                committer,
                new TimedCounter(),
                new TimedCounter());
        this.membership =
                context.config().getString(ConsumerConfig.GROUP_PROTOCOL_CONFIG).equalsIgnoreCase("consumer")
                        ? new EpochMembership(parts, this::onProtocolUnsupported)
                        : new ClassicMembership(parts);
    }

    /** Kafka plans to hide this constructor, but assignors and transactional producers still take the class. */
    @SuppressWarnings("removal")
    static ConsumerGroupMetadata metadata(
            String groupId, int generation, String memberId, @Nullable String instanceId) {
        return new ConsumerGroupMetadata(groupId, generation, memberId, Optional.ofNullable(instanceId));
    }

    private Membership membership() {
        return membership;
    }

    private void failAll(KafkaException error) {
        committer.failAll(error);
        committed.failAll(error);
    }

    private void onProtocolUnsupported(KafkaException cause) {
        if (context.dispatching()
                && membership.phase() == Standing.OUTSIDE
                && context.config().getString(ConsumerConfig.GROUP_REMOTE_ASSIGNOR_CONFIG) == null) {
            LOG.warn(
                    "[{}] The cluster does not offer group.protocol=consumer; using the classic protocol",
                    context.clientId());
            membership = new ClassicMembership(parts);
        } else {
            membership.refuse(new UnsupportedVersionException(
                    "The cluster does not support group.protocol=consumer with this subscription: "
                            + cause.getMessage()));
        }
    }

    /** Refuses a subscription that the protocol cannot serve. */
    public void check(Subscription subscription) {
        membership.check(subscription);
    }

    /** Leaves once the waiting commits have gone out, with no callback. */
    public void leave(GroupMembershipOperation operation) {
        handOver.abandon();
        membership.leave(operation);
    }

    public void leaveForGood(GroupMembershipOperation operation) {
        leave(operation);
        closed = true;
        membership.setSuspended(true);
    }

    public boolean hasLeft() {
        return membership.hasLeft();
    }

    /** Stays out of the group until {@link #resume}; if it is a member, its partitions are lost. */
    public void suspend(String reason) {
        membership.setSuspended(true);
        if (subscriptions.subscription().needsGroup()) {
            membership.resign(reason);
        }
    }

    public void resume() {
        membership.setSuspended(closed);
    }

    public void requestRebalance(String reason) {
        membership.requestRebalance(reason);
    }

    public void commit(Commit commit) {
        committer.add(commit);
    }

    /** Completes when every commit made so far has been settled. */
    public CompletableFuture<Void> flushed() {
        return committer.flushed();
    }

    /** Tries until the result is complete, by this or by any other hand. */
    public void committed(
            Set<TopicPartition> partitions, CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> result) {
        if (committer.isIdle() || membership.standing() == Standing.JOINING) {
            committed.fetch(partitions, result);
        } else {
            // It must see this consumer's own earlier commits.
            committer.flushed().thenRun(() -> committed.fetch(partitions, result));
        }
    }

    /** Commits and look-ups go first, because the coordinator may keep a join for minutes, and all that follows it. */
    public void step() {
        committer.step();
        committed.step();
        membership.step();
        coordinator.step();
    }

    public ConsumerGroupMetadata describe() {
        return membership.describe();
    }

    public boolean isSettled() {
        return membership.isSettled();
    }

    public TimedCounter commits() {
        return committer.counter();
    }

    public TimedCounter rebalances() {
        return parts.rebalances();
    }

    public TimedCounter heartbeats() {
        return parts.heartbeats();
    }
}
