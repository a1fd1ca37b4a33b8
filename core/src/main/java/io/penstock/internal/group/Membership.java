package io.penstock.internal.group;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.Backoff;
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
abstract sealed class Membership permits ClassicMembership, EpochMembership {

    /** What a membership works with. */
    record Parts(
            StepContext context,
            Coordinator coordinator,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            HandOver handOver,
            Committer committer,
            TimedCounter rebalances,
            TimedCounter heartbeats) {}

    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
    private static final String SUBJECT = "membership";
    private static final long QUICKEST_HEARTBEAT_MS = 50;

    final StepContext context;
    final LoopClock clock;
    final Coordinator coordinator;
    final SubscriptionState subscriptions;
    final HandOver handOver;
    final Parts parts;
    final Backoff backoff;
    final int rebalanceTimeoutMs;
    final int sessionTimeoutMs;

    private volatile Identity identity;
    private volatile boolean settled;
    private boolean suspended;
    private @Nullable GroupMembershipOperation leaving;
    private boolean leaveInFlight;
    private int losses;
    private long lastContact;
    private long heartbeatDelayMs = QUICKEST_HEARTBEAT_MS;
    private long rebalancingSince = LoopClock.NEVER;

    /** Answers to requests from before the last leave or loss carry an older one, and are dropped. */
    private int incarnation;

    Membership(Parts parts, String memberId, boolean byEpoch) {
        this.parts = parts;
        this.context = parts.context();
        this.clock = context.clock();
        this.coordinator = parts.coordinator();
        this.subscriptions = parts.subscriptions();
        this.handOver = parts.handOver();
        this.backoff = context.newBackoff();
        AbstractConfig config = context.config();
        this.rebalanceTimeoutMs = config.getInt(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG);
        this.sessionTimeoutMs = config.getInt(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG);
        this.identity = new Identity(memberId, -1, config.getString(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), byEpoch);
    }

    /** Refuses a subscription that this protocol cannot serve. */
    abstract void check(Subscription subscription);

    /** One step towards, or within, the group. */
    abstract void participate();

    /** OUTSIDE, JOINING or MEMBER. */
    abstract Standing phase();

    /** Whether the coordinator is rightly keeping a request of ours, so that its silence means nothing. */
    abstract boolean isHeldByCoordinator();

    /** Returns to the state before the first join. */
    abstract void forgetGroup();

    /** Tells the coordinator that this member goes, if there is anything to tell, and says whether it did. */
    abstract boolean sendLeave(Route route, GroupMembershipOperation operation, Runnable done);

    abstract void onCommitError(Errors error, Identity sentAs);

    abstract void requestRebalance(String reason);

    final void step() {
        leaveIfFlushed();
        if (!isParticipating()) {
            return;
        }
        if (phase() != Standing.OUTSIDE
                && (!isHeldByCoordinator() || worksWhileHeld())
                && clock.reached(lastContact + sessionTimeoutMs)) {
            lastContact = clock.now();
            coordinator.rediscover();
            if (context.dispatching()) {
                lose("the coordinator has not answered for " + sessionTimeoutMs + " ms");
            }
        }
        participate();
    }

    /** Whether records go on being handled during a join, so that being cut off must be noticed even then. */
    final boolean worksWhileHeld() {
        return context.dispatching() && !subscriptions.owned().isEmpty();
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

    final Standing standing() {
        if (leaving != null) {
            // A join that is cut short will not end, so nothing may wait for it.
            return phase() == Standing.MEMBER ? Standing.MEMBER : Standing.OUTSIDE;
        }
        return subscriptions.subscription().needsGroup() ? phase() : Standing.UNATTACHED;
    }

    final Identity identity() {
        return identity;
    }

    final void identify(String memberId, int generation) {
        identity = identity.with(memberId, generation);
    }

    final int losses() {
        return losses;
    }

    final boolean isSettled() {
        return settled;
    }

    final boolean hasLeft() {
        return leaving == null && !leaveInFlight;
    }

    final ConsumerGroupMetadata describe() {
        Identity now = identity;
        return Group.metadata(
                coordinator.groupId(), now.generation(), now.generation() < 0 ? "" : now.memberId(), now.instanceId());
    }

    /** While suspended, it stays out of the group. */
    final void setSuspended(boolean suspend) {
        suspended = suspend;
    }

    /** Leaves once the waiting commits have gone out. */
    final void leave(GroupMembershipOperation operation) {
        leaving = operation;
        settled = false;
        leaveIfFlushed();
    }

    /** Leaves because the caller has stopped polling, and tells it that its partitions are lost. */
    final void resign(String reason) {
        if (leaving == null && (phase() != Standing.OUTSIDE || isHeldByCoordinator())) {
            LOG.warn("[{}] Leaving group {}: {}", context.clientId(), coordinator.groupId(), reason);
            losses++;
            handOver.loseAll();
            finishLeaving(GroupMembershipOperation.DEFAULT);
        }
    }

    private void leaveIfFlushed() {
        if (leaving != null && parts.committer().isIdle()) {
            finishLeaving(leaving);
        }
    }

    private void finishLeaving(GroupMembershipOperation operation) {
        if (isHeldByCoordinator()) {
            coordinator.interrupt();
        }
        // One try: without it the coordinator notices after a session timeout.
        Route route = coordinator.known();
        leaveInFlight |= route != null && sendLeave(route, operation, () -> leaveInFlight = false);
        leaving = null;
        restart();
    }

    /** The partitions may have another owner. */
    final void lose(String reason) {
        if (!subscriptions.owned().isEmpty()) {
            LOG.warn("[{}] Lost its partitions in group {}: {}", context.clientId(), coordinator.groupId(), reason);
        }
        losses++;
        handOver.loseAll();
        restart();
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
                        backoff.fail();
                        onFailure.accept(failure);
                    }
                });
    }

    /** The coordinator counted this member as alive at that time, or later. */
    final void contact(long at) {
        lastContact = Math.max(lastContact, at);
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

    /** For an error that the protocol gives no cure for. It is tried again, since an operator may put it right. */
    final void refuse(Errors error, @Nullable String detail) {
        backoff.fail();
        if (error == Errors.FENCED_INSTANCE_ID) {
            // Joining again would fence the twin in its turn.
            throw coordinator.refusal(error, "another consumer has taken group.instance.id " + identity.instanceId());
        }
        if (error.exception() instanceof RetriableException) {
            if (!coordinator.handles(error) || backoff.isAtItsLongest()) {
                context.problems().report(SUBJECT, "Group " + coordinator.groupId() + " answers " + error);
            }
        } else {
            refuse(coordinator.refusal(error, detail));
        }
    }

    final void refuse(KafkaException error) {
        context.problems().raise(SUBJECT, error);
    }

    final void report(String problem) {
        context.problems().report(SUBJECT, problem);
    }
}
