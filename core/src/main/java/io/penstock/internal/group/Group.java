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
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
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
    private final PartitionHandOver handOver;
    private final Membership.Parts parts;
    private final AssignorRunner assignorRunner;
    private final UnownedPartitionWatch unownedPartitions;
    private final JoinStandstillWatch joinStandstills;
    private volatile Membership membership;
    private boolean closed;

    public Group(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            PartitionListener listener,
            AssignorRunner assignorRunner) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.coordinator =
                new Coordinator(context, network, metadata, requireNonNull(context.groupId()), this::failAll);
        this.committer = new Committer(context, coordinator, metadata, this::membership);
        this.committed = new CommittedOffsets(context, coordinator);
        this.handOver = new PartitionHandOver(context, subscriptions, listener, committer);
        this.parts = new Membership.Parts(
                context,
                coordinator,
                metadata,
                subscriptions,
                handOver,
                committer,
                new TimedCounter(),
                new TimedCounter());
        this.assignorRunner = assignorRunner;
        this.unownedPartitions = new UnownedPartitionWatch(context, coordinator, metadata, subscriptions);
        this.joinStandstills = new JoinStandstillWatch(context, subscriptions, coordinator.groupId());
        this.membership =
                context.config().getString(ConsumerConfig.GROUP_PROTOCOL_CONFIG).equalsIgnoreCase("consumer")
                        ? new EpochMembership(parts, this::onProtocolUnsupported)
                        : new ClassicMembership(parts, assignorRunner);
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
                && membership.protocolState() == MemberState.OUTSIDE
                && context.config().getString(ConsumerConfig.GROUP_REMOTE_ASSIGNOR_CONFIG) == null) {
            LOG.warn(
                    "[{}] The cluster does not offer group.protocol=consumer; using the classic protocol",
                    context.clientId());
            membership = new ClassicMembership(parts, assignorRunner);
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

    /** Notes that a close is coming, so that commits no longer wait for a group leader that is slow to assign. */
    public void expectClose() {
        membership.expectClose();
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

    public void commit(PendingCommit commit) {
        committer.add(commit);
    }

    /** Completes when every commit made so far has been settled. */
    public CompletableFuture<Void> flushed() {
        return committer.flushed();
    }

    /** Fails the commits that are still waiting, because the consumer is closing and has no time left for them. */
    public void abandonCommits() {
        committer.failAll(
                coordinator.isKnown()
                        ? new TimeoutException("The consumer was closed before the coordinator had taken the commit")
                        : CommitFailures.closingWithoutCoordinator());
    }

    /** Reads committed offsets, after this consumer's own earlier commits. It retries until the result is complete. */
    public void committed(
            Set<TopicPartition> partitions, CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> result) {
        committer.readable().thenRun(() -> committed.fetch(partitions, result));
    }

    /** The coordinator's step comes last, so that a look-up which another step asks for starts in the same round. */
    public void step() {
        committer.step();
        committed.step();
        membership.step();
        unownedPartitions.step(membership);
        joinStandstills.step(membership);
        coordinator.step();
    }

    public ConsumerGroupMetadata describe() {
        return membership.describe();
    }

    /** The identity for a transaction's commit. One without a generation would pass the coordinator unchecked. */
    public ConsumerGroupMetadata requireMember() {
        MemberState state = membership.state();
        if (state == MemberState.AWAITING_ASSIGNMENT) {
            throw CommitFailures.rebalancing();
        }
        if (state == MemberState.OUTSIDE || membership.identity().generation() < 0) {
            throw CommitFailures.notAMember();
        }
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
