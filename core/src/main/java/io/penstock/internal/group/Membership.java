package io.penstock.internal.group;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the two group protocols have in common: when to be in the group, how to leave it, and what losing it means.
 * Owned by the engine thread, but for {@link #describe} and {@link #isSettled}.
 */
abstract class Membership implements Committer.Member {

    /** What a membership works with. */
    record Parts(
            StepContext context,
            Coordinator coordinator,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            PartitionHandOver handOver,
            Committer committer,
            TimedCounter rebalances,
            TimedCounter heartbeats) {}

    static final String SUBJECT = "membership";

    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private static final long QUICKEST_HEARTBEAT_MS = 50;

    /** A broker gives out a member id at once, unless it is older than Kafka 2.2 and holds the first join instead. */
    private static final long LONGEST_WAIT_FOR_MEMBER_ID_MS = 5_000;

    final StepContext context;
    final LoopClock clock;
    final Coordinator coordinator;
    final SubscriptionState subscriptions;
    final PartitionHandOver handOver;
    final Parts parts;
    final FailoverBackoff backoff;
    final int rebalanceTimeoutMs;

    private volatile MemberIdentity identity;
    private volatile boolean settled;
    private boolean suspended;
    private boolean closeExpected;
    private @Nullable GroupMembershipOperation leaving;
    private long leavingSince;
    private @Nullable PendingLeave<?> pendingLeave;
    private int losses;
    private long lastContact;
    private long heartbeatDelayMs = QUICKEST_HEARTBEAT_MS;
    private long rebalancingSince = LoopClock.NEVER;

    /** Counts the leaves and losses, so that answers to requests from before the last one can be dropped. */
    private int incarnation;

    Membership(Parts parts, String memberId, boolean byEpoch) {
        this.parts = parts;
        this.context = parts.context();
        this.clock = context.clock();
        this.coordinator = parts.coordinator();
        this.subscriptions = parts.subscriptions();
        this.handOver = parts.handOver();
        this.backoff = coordinator.newBackoff();
        AbstractConfig config = context.config();
        this.rebalanceTimeoutMs = config.getInt(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG);

        this.identity =
                new MemberIdentity(memberId, -1, config.getString(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), byEpoch);
    }

    /** Refuses a subscription that this protocol cannot serve. */
    abstract void check(Subscription subscription);

    /** Takes the protocol's next step, if one is due. It is called only while the member should be in the group. */
    abstract void participate();

    /** Where the protocol has got to. Unlike {@link #state}, it ignores the subscription and a leave that has begun. */
    abstract MemberState protocolState();

    /** How long the coordinator keeps a member that it does not hear from. */
    abstract int sessionTimeoutMs();

    abstract int heartbeatIntervalMs();

    /** Returns to the state before the first join. */
    abstract void forgetGroup();

    /** What tells the coordinator that this member goes, or null if there is nothing to tell. */
    abstract @Nullable PendingLeave<?> prepareLeave(GroupMembershipOperation operation);

    abstract void requestRebalance(String reason);

    /** Whether the coordinator may have given out a member id that has not arrived yet. A leave has to name it. */
    boolean awaitsMemberId() {
        return false;
    }

    /** Stops work on the partitions, since the coordinator may have given them to another member by now. */
    void onSessionExpired(String reason) {
        lose(reason);
    }

    final void step() {
        stepLeave();
        if (!isParticipating()) {
            return;
        }
        if (protocolState() != MemberState.OUTSIDE && clock.reached(lastContact + sessionTimeoutMs())) {
            lastContact = clock.now();
            coordinator.rediscover();
            if (context.dispatching()) {
                onSessionExpired("the coordinator has not answered for " + sessionTimeoutMs() + " ms");
            }
        }
        participate();
    }

    /** By then the coordinator has dropped any member that holds a rebalance up, if all are configured like this one. */
    final long longestRebalanceMs() {
        return (long) rebalanceTimeoutMs + sessionTimeoutMs();
    }

    final boolean isParticipating() {
        return !suspended && hasLeft() && subscriptions.subscription().needsGroup();
    }

    /**
     * A member learns of a rebalance only by a heartbeat, and one rebalance is often followed by another: the second
     * round of a hand-over, the next member of a deploy. So heartbeats are quick after a change, and then slow down.
     */
    final long nextHeartbeatDelay(int intervalMs, boolean afterChange) {
        heartbeatDelayMs = Math.min(intervalMs, afterChange ? QUICKEST_HEARTBEAT_MS : heartbeatDelayMs * 3 / 2);
        return heartbeatDelayMs;
    }

    @Override
    public final MemberState state() {
        if (leaving != null) {
            // A rebalance that is cut short will not end, so no commit may wait for it.
            MemberState state = protocolState();
            return state == MemberState.MEMBER || state == MemberState.REJOINING
                    ? MemberState.MEMBER
                    : MemberState.OUTSIDE;
        }
        return subscriptions.subscription().needsGroup() ? protocolState() : MemberState.UNATTACHED;
    }

    @Override
    public final MemberIdentity identity() {
        return identity;
    }

    final void identify(String memberId, int generation) {
        identity = identity.with(memberId, generation);
    }

    @Override
    public final int losses() {
        return losses;
    }

    final boolean isSettled() {
        return settled;
    }

    final boolean hasLeft() {
        return leaving == null && (pendingLeave == null || pendingLeave.isOver());
    }

    final ConsumerGroupMetadata describe() {
        return identity.describe(coordinator.groupId());
    }

    final void expectClose() {
        closeExpected = true;
    }

    final boolean isCloseExpected() {
        return closeExpected;
    }

    /** While suspended, the member stays out of the group. */
    final void setSuspended(boolean suspend) {
        suspended = suspend;
    }

    /** Leaves once the waiting commits have gone out. */
    final void leave(GroupMembershipOperation operation) {
        leaving = operation;
        leavingSince = clock.now();
        settled = false;
        stepLeave();
    }

    /** Leaves because the caller has stopped polling, and tells it that its partitions are lost. */
    final void resign(String reason) {
        if (leaving == null) {
            if (protocolState() != MemberState.OUTSIDE) {
                LOG.warn("[{}] Leaving group {}: {}", context.clientId(), coordinator.groupId(), reason);
            }
            losses++;
            handOver.loseAll();
            parts.committer().failAll(CommitFailures.notAMember());
            leave(GroupMembershipOperation.DEFAULT);
        }
    }

    private void stepLeave() {
        if (leaving != null
                && parts.committer().isIdle()
                && (!awaitsMemberId() || clock.reached(leavingSince + LONGEST_WAIT_FOR_MEMBER_ID_MS))) {
            PendingLeave<?> message = prepareLeave(leaving);
            pendingLeave = message == null ? pendingLeave : message;
            leaving = null;
            restart();
        }
        if (pendingLeave != null) {
            pendingLeave.step();
        }
    }

    /** Gives the partitions up as lost, and joins again from the start. */
    final void lose(String reason) {
        losePartitions(reason);
        restart();
    }

    /** Tells the caller that its partitions may have another owner. */
    final void losePartitions(String reason) {
        if (!subscriptions.owned().isEmpty()) {
            LOG.warn("[{}] Lost its partitions in group {}: {}", context.clientId(), coordinator.groupId(), reason);
        }
        losses++;
        settled = false;
        handOver.loseAll();
        clock.again();
    }

    private void restart() {
        incarnation++;
        settled = false;
        identify(identity.memberId(), -1);
        forgetGroup();
    }

    /** Sends a request of the membership protocol. A failed connection is retried; a broker that is too old is not. */
    final <R extends ApiMessage> void send(
            Route route,
            Api<R> api,
            int holdMs,
            ApiMessage body,
            Consumer<R> onResponse,
            Consumer<KafkaException> onFailure) {
        int sentIn = incarnation;
        coordinator.send(
                route,
                api,
                holdMs,
                version -> body,
                response -> {
                    if (sentIn == incarnation) {
                        onResponse.accept(response);
                    }
                },
                failure -> {
                    if (sentIn == incarnation) {
                        backoff.fail(failure instanceof DisconnectException);
                        onFailure.accept(failure);
                    }
                });
    }

    /** Notes that the coordinator counted this member as alive at that time, or later. */
    final void aliveAt(long time) {
        lastContact = Math.max(lastContact, time);
    }

    /** As {@link #aliveAt}, for an answer which also shows that earlier trouble is over. */
    final void succeededAt(long time) {
        aliveAt(time);
        backoff.reset();
        context.problems().clear(SUBJECT);
    }

    final void beginRebalance() {
        settled = false;
        rebalancingSince = Math.min(rebalancingSince, clock.now());
    }

    /** Takes the partitions that are new, and tells the caller. */
    final void completeRebalance(Set<TopicPartition> assignment, boolean last) {
        parts.rebalances().succeeded(Math.min(rebalancingSince, clock.now()), clock.now());
        rebalancingSince = LoopClock.NEVER;
        if (!assignment.equals(subscriptions.assignment())) {
            LOG.info(
                    "[{}] Owns {} partitions in group {}",
                    context.clientId(),
                    assignment.size(),
                    coordinator.groupId());
        }
        subscriptions.assign(assignment);
        settled = last;
    }

    /** Handles an error that the protocol has no cure for. The request is retried, since an operator may put it right. */
    final void refuse(Errors error, @Nullable String detail) {
        if (error == Errors.FENCED_INSTANCE_ID) {
            // This ends the engine, because joining again would in turn fence the other consumer that has this instance
            // id.
            String twin = "Another consumer in group " + coordinator.groupId() + " has taken group.instance.id "
                    + identity.instanceId();
            throw coordinator.refusal(error, context.dispatching() ? twin : detail);
        }
        boolean failingOver = coordinator.handles(error);
        backoff.fail(failingOver);
        if (!(error.exception() instanceof RetriableException)) {
            refuse(coordinator.refusal(error, detail));
        } else if (!failingOver || backoff.isLasting()) {
            report("Group " + coordinator.groupId() + " answers " + error);
        }
    }

    final void refuse(KafkaException error) {
        coordinator.raise(SUBJECT, error);
    }

    final void report(String problem) {
        context.problems().report(SUBJECT, problem);
    }
}
