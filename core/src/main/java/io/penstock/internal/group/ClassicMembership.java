package io.penstock.internal.group;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The classic group protocol, eager or cooperative: join, sync, heartbeat. Owned by the engine thread. */
final class ClassicMembership extends Membership {

    private enum State {
        /** A join follows, because there has been none yet, or because a join or a sync has failed. */
        UNJOINED,
        JOINING,
        /** This member leads the group, and waits for fresh metadata and then for its assignor. */
        LEADING,
        SYNCING,
        STABLE
    }

    /** The next join, from when the assignors are asked for their part of it until the coordinator has accepted it. */
    private record Offer(
            String reason, CompletableFuture<List<JoinGroupRequestData.JoinGroupRequestProtocol>> protocols) {}

    private static final int FIRST_STATIC_JOIN_VERSION = 5;
    private static final long ASSIGNOR_RETRY_MS = 1_000;

    /** How long the last commits of a member that is about to close wait for the leader's assignment. */
    private static final long WAIT_FOR_LEADER_BEFORE_CLOSE_MS = 1_000;

    /** Long enough for the second round of a hand-over, and shorter than a firewall leaves an idle connection alive. */
    private static final long KEEP_JOIN_CONNECTION_MS = 30_000;

    private final Assignors assignors;
    private final GroupTopics groupTopics;
    private final ClassicRequests requests;
    private final int sessionTimeoutMs;
    private final int heartbeatIntervalMs;

    private State state = State.UNJOINED;
    private @Nullable String rejoinReason;
    private Set<String> joinedTopics = Set.of();
    private @Nullable Offer offer;
    private @Nullable JoinGroupResponseData joined;
    private @Nullable CompletableFuture<List<SyncGroupRequestData.SyncGroupRequestAssignment>> groupAssignment;

    /** The assignment that the last sync brought, until the partitions outside it have been revoked. */
    private ConsumerPartitionAssignor.@Nullable Assignment received;

    private int ownedInGeneration = -1;
    private boolean heartbeatInFlight;
    private long heartbeatAt;
    private long syncSentAt;
    private long closeJoinConnectionAt = LoopClock.NEVER;

    ClassicMembership(Parts parts, AssignorRunner runner) {
        super(parts, "", false);
        this.assignors = new Assignors(context, runner);
        this.sessionTimeoutMs = context.config().getInt(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG);
        this.requests = new ClassicRequests(coordinator.groupId(), sessionTimeoutMs, rebalanceTimeoutMs);
        this.groupTopics = new GroupTopics(parts.metadata());
        this.heartbeatIntervalMs = context.config().getInt(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG);
        if (heartbeatIntervalMs >= sessionTimeoutMs) {
            throw new ConfigException("heartbeat.interval.ms must be lower than session.timeout.ms");
        }
    }

    @Override
    void check(Subscription subscription) {
        if (subscription instanceof Subscription.BrokerMatching) {
            throw new UnsupportedOperationException(
                    "Subscribe to RE2/J pattern is not supported when using the classic protocol. "
                            + "Set group.protocol=consumer");
        }
        if (subscription.needsGroup() && assignors.isEmpty()) {
            throw new IllegalStateException("Must configure at least one partition assigner class name to "
                    + "partition.assignment.strategy configuration property");
        }
    }

    @Override
    MemberState protocolState() {
        return switch (state) {
            case UNJOINED, JOINING -> identity().generation() < 0 ? MemberState.OUTSIDE : MemberState.REJOINING;
            case LEADING, SYNCING -> MemberState.AWAITING_ASSIGNMENT;
            case STABLE -> MemberState.MEMBER;
        };
    }

    @Override
    int sessionTimeoutMs() {
        return sessionTimeoutMs;
    }

    @Override
    int heartbeatIntervalMs() {
        return heartbeatIntervalMs;
    }

    /** The coordinator answers a dynamic member's first join with an id, and then holds every rebalance for that id. */
    @Override
    boolean awaitsMemberId() {
        return state == State.JOINING
                && identity().memberId().isEmpty()
                && identity().instanceId() == null;
    }

    @Override
    void requestRebalance(String reason) {
        boolean joinWillCoverIt = offer != null && !offer.protocols().isDone();
        if (rejoinReason == null && !joinWillCoverIt) {
            rejoinReason = reason;
            beginRebalance();
            clock.again();
        }
    }

    @Override
    void forgetGroup() {
        coordinator.closeJoinConnection();
        state = State.UNJOINED;
        dropOffer();
        if (groupAssignment != null) {
            groupAssignment.cancel(false);
            groupAssignment = null;
        }
        rejoinReason = null;
        received = null;
        ownedInGeneration = -1;
        heartbeatInFlight = false;
        groupTopics.stopLeading();
    }

    private void dropOffer() {
        if (offer != null) {
            offer.protocols().cancel(false);
            offer = null;
        }
    }

    @Override
    void participate() {
        Route route = coordinator.route();
        // Heartbeats go on through a rebalance. They keep the session of a leader whose assignor waits for a poll, and
        // only they tell a join that the coordinator holds from one that has never arrived.
        if (route != null
                && identity().generation() >= 0
                && !heartbeatInFlight
                && clock.reached(heartbeatAt)
                && (state != State.STABLE || backoff.isDue())) {
            heartbeat(route);
        }
        switch (state) {
            case UNJOINED -> joinWhenReady(route);
            case LEADING -> assignAndSync(route);
            case STABLE -> stepWhileStable(route);
            case SYNCING -> stopWaitingForLeaderIfClosing();
            case JOINING -> {}
        }
    }

    /**
     * The coordinator takes no commits until the leader has assigned, and a leader that is slow or gone may take longer
     * than a close has. A join with changed metadata starts the rebalance over, and commits are taken during that.
     */
    private void stopWaitingForLeaderIfClosing() {
        if (isCloseExpected()
                && ownedInGeneration >= 0
                && !parts.committer().isIdle()
                && clock.reached(syncSentAt + WAIT_FOR_LEADER_BEFORE_CLOSE_MS)) {
            // This changes the metadata. The sync fails with its connection, and the join follows from that.
            ownedInGeneration = -1;
            coordinator.closeJoinConnection();
        }
    }

    private void stepWhileStable(@Nullable Route route) {
        if (subscriptions.isResolved() && !subscriptions.topics().equals(joinedTopics)) {
            requestRebalance("the subscription changed");
        } else if (groupTopics.changedSinceSnapshot() && offer == null) {
            requestRebalance("the number of partitions changed");
        }
        if (received != null) {
            if (!handOver.isBusy()) {
                takeAssignment(received);
            }
        } else if (rejoinReason != null || offer != null) {
            joinWhenReady(route);
        } else if (clock.reached(closeJoinConnectionAt)) {
            closeJoinConnectionAt = LoopClock.NEVER;
            coordinator.closeJoinConnection();
        }
    }

    private void joinWhenReady(@Nullable Route route) {
        if (handOver.isBusy() || !subscriptions.isResolved()) {
            return;
        }
        beginRebalance();
        // After a failed join, the commits that end a revocation may need the next generation. So a cooperative member
        // then leaves the topics that it no longer wants to the next assignment.
        boolean stable = state == State.STABLE;
        if (handOver.revoke(owned -> !assignors.isCooperative() || (stable && !owned.isWanted()))) {
            dropOffer();
            requestRebalance("revoked partitions need an owner");
            return;
        }
        if (route == null || !backoff.isDue()) {
            return;
        }
        if (offer == null || !subscriptions.topics().equals(joinedTopics)) {
            dropOffer();
            joinedTopics = subscriptions.topics();
            offer = new Offer(
                    rejoinReason == null ? "" : rejoinReason,
                    assignors.offer(joinedTopics, subscriptions.assignment(), ownedInGeneration, !stable));
            rejoinReason = null;
        }
        String reason = offer.reason();
        whenAssignorIsDone(offer.protocols(), protocols -> join(route, reason, protocols));
    }

    private <T> void whenAssignorIsDone(CompletableFuture<T> call, Consumer<T> then) {
        if (call.isCompletedExceptionally()) {
            call.whenComplete((nothing, error) -> onAssignorFailure(Causes.unwrap(error)));
        } else if (call.isDone()) {
            then.accept(call.join());
        }
    }

    private void join(Route route, String reason, List<JoinGroupRequestData.JoinGroupRequestProtocol> protocols) {
        state = State.JOINING;
        send(
                route.on(Route.Lane.JOIN),
                identity().instanceId() == null ? Api.JOIN_GROUP : Api.JOIN_GROUP.from(FIRST_STATIC_JOIN_VERSION),
                rebalanceTimeoutMs,
                requests.join(identity(), reason, protocols),
                response -> onJoined(route, response),
                this::onRebalanceFailure);
    }

    private void onJoined(Route route, JoinGroupResponseData response) {
        Errors error = Errors.forCode(response.errorCode());
        if (error == Errors.MEMBER_ID_REQUIRED) {
            state = State.UNJOINED;
            identify(response.memberId(), -1);
        } else if (error != Errors.NONE) {
            onRebalanceError(error);
        } else {
            aliveAt(clock.now());
            offer = null;
            joined = response;
            heartbeatAt = clock.now() + heartbeatIntervalMs;
            identify(response.memberId(), response.generationId());
            if (response.leader().equals(response.memberId())) {
                state = State.LEADING;
                groupTopics.lead(response);
            } else {
                groupTopics.stopLeading();
                sync(route, List.of());
            }
        }
    }

    private void assignAndSync(@Nullable Route route) {
        if (groupAssignment == null && groupTopics.isFresh()) {
            JoinGroupResponseData join = requireNonNull(joined);
            Cluster cluster = groupTopics.snapshot();
            groupAssignment = join.skipAssignment()
                    ? CompletableFuture.completedFuture(List.of())
                    : assignors.assign(join, cluster);
        }
        if (groupAssignment != null && route != null) {
            whenAssignorIsDone(groupAssignment, assignments -> sync(route, assignments));
        }
    }

    /** A caller that runs the assignors has seen the exception itself, so this only reports it. */
    private void onAssignorFailure(Throwable cause) {
        state = State.UNJOINED;
        offer = null;
        groupAssignment = null;
        parts.rebalances().failed();
        backoff.holdFor(ASSIGNOR_RETRY_MS);
        reportAssignorFailure(cause);
    }

    private void reportAssignorFailure(Throwable cause) {
        report("The assignor failed in group " + coordinator.groupId() + " with " + Causes.describe(cause));
    }

    private void sync(Route route, List<SyncGroupRequestData.SyncGroupRequestAssignment> assignments) {
        state = State.SYNCING;
        syncSentAt = clock.now();
        groupAssignment = null;
        // A follower's sync is held until the leader has assigned, which may take as long as a join.
        send(
                route.on(Route.Lane.JOIN),
                Api.SYNC_GROUP,
                rebalanceTimeoutMs,
                requests.sync(identity(), requireNonNull(joined).protocolName(), assignments),
                this::onSynced,
                this::onRebalanceFailure);
    }

    private void onSynced(SyncGroupResponseData response) {
        Errors error = Errors.forCode(response.errorCode());
        if (error != Errors.NONE) {
            onRebalanceError(error);
            return;
        }
        succeededAt(clock.now());
        state = State.STABLE;
        ownedInGeneration = identity().generation();
        heartbeatAt = clock.now() + nextHeartbeatDelay(heartbeatIntervalMs, true);
        closeJoinConnectionAt = clock.now() + KEEP_JOIN_CONNECTION_MS;
        if (!isParticipating()) {
            return;
        }
        ConsumerPartitionAssignor.Assignment assignment;
        try {
            assignment = ConsumerProtocolCodec.readAssignment(response.assignment());
        } catch (RuntimeException e) {
            state = State.UNJOINED;
            backoff.holdFor(ASSIGNOR_RETRY_MS);
            refuse(new KafkaException("The assignment that the group's leader made cannot be read", e));
            return;
        }
        Set<TopicPartition> partitions = subscribedOf(assignment);
        if (handOver.revoke(owned -> !partitions.contains(owned.partition()))) {
            requestRebalance("revoked partitions need an owner");
        }
        received = assignment;
    }

    /** As in KafkaConsumer, the assignor hears of the assignment after the revocation and before the caller does. */
    private void takeAssignment(ConsumerPartitionAssignor.Assignment assignment) {
        received = null;
        Set<TopicPartition> partitions = subscribedOf(assignment);
        if (!partitions.containsAll(assignment.partitions())) {
            requestRebalance("the assignment is outside the subscription");
        }
        try {
            assignors.announce(requireNonNull(joined).protocolName(), assignment, describe());
        } catch (RuntimeException e) {
            reportAssignorFailure(e);
        }
        completeRebalance(partitions, rejoinReason == null);
    }

    private Set<TopicPartition> subscribedOf(ConsumerPartitionAssignor.Assignment assignment) {
        return assignment.partitions().stream()
                .filter(partition -> subscriptions.topics().contains(partition.topic()))
                .collect(Collectors.toSet());
    }

    private void onRebalanceFailure(KafkaException failure) {
        state = State.UNJOINED;
        parts.rebalances().failed();
        if (failure instanceof UnsupportedVersionException) {
            refuse(failure);
        }
    }

    private void onRebalanceError(Errors error) {
        state = State.UNJOINED;
        parts.rebalances().failed();
        if (error == Errors.REBALANCE_IN_PROGRESS) {
            succeededAt(clock.now());
        } else if (!loseIfFenced(error)) {
            refuse(error, null);
        }
    }

    private boolean loseIfFenced(Errors error) {
        if (error != Errors.UNKNOWN_MEMBER_ID && error != Errors.ILLEGAL_GENERATION) {
            return false;
        }
        lose("the coordinator answered " + error);
        if (error == Errors.UNKNOWN_MEMBER_ID) {
            identify("", -1);
        }
        backoff.fail();
        return true;
    }

    private void heartbeat(Route route) {
        MemberIdentity sentAs = identity();
        long sentAt = clock.now();
        heartbeatInFlight = true;
        if (state != State.STABLE) {
            // The back-off belongs to the join now, so a failed heartbeat waits for its turn instead.
            heartbeatAt = sentAt + heartbeatIntervalMs;
        }
        send(
                route,
                Api.HEARTBEAT,
                0,
                requests.heartbeat(sentAs),
                response -> onHeartbeat(Errors.forCode(response.errorCode()), sentAs, sentAt),
                failure -> {
                    heartbeatInFlight = false;
                    parts.heartbeats().failed();
                });
    }

    private void onHeartbeat(Errors error, MemberIdentity sentAs, long sentAt) {
        heartbeatInFlight = false;
        boolean current = isCurrent(sentAs);
        // During a rebalance the coordinator may have begun the next generation, with this member in it.
        if (error == Errors.NONE
                || error == Errors.REBALANCE_IN_PROGRESS
                || (error == Errors.ILLEGAL_GENERATION && !current)) {
            parts.heartbeats().succeeded(sentAt, clock.now());
            aliveAt(sentAt);
            if (current) {
                succeededAt(sentAt);
                heartbeatAt = sentAt + nextHeartbeatDelay(heartbeatIntervalMs, false);
                joinIfRebalancing(error);
            }
        } else {
            parts.heartbeats().failed();
            if (!loseIfFenced(error)) {
                refuse(error, null);
            }
        }
    }

    @Override
    public void onCommitError(Errors error, MemberIdentity sentAs) {
        if (!isCurrent(sentAs)) {
            return;
        }
        joinIfRebalancing(error);
        if (!loseIfFenced(error) && error == Errors.FENCED_INSTANCE_ID) {
            refuse(error, null);
        }
    }

    /** False for a request that was sent in a generation which is being replaced, or has been. */
    private boolean isCurrent(MemberIdentity sentAs) {
        return state == State.STABLE && sentAs.equals(identity());
    }

    private void joinIfRebalancing(Errors error) {
        if (error == Errors.REBALANCE_IN_PROGRESS && offer == null) {
            requestRebalance("the group is rebalancing");
        }
    }

    @Override
    @Nullable
    PendingLeave<?> prepareLeave(GroupMembershipOperation operation) {
        MemberIdentity member = identity();
        identify("", -1);
        boolean dynamic = member.instanceId() == null;
        // A dynamic member that has no generation has no place to keep, and its id would only hold up rebalances.
        boolean leaves = operation == GroupMembershipOperation.LEAVE_GROUP
                || (dynamic && (operation == GroupMembershipOperation.DEFAULT || member.generation() < 0));
        // A static member whose first join is still held has no member id, and leaves by its instance id.
        boolean known = !member.memberId().isEmpty() || (!dynamic && state == State.JOINING);
        if (!leaves || !known) {
            return null;
        }
        return new PendingLeave<>(
                clock,
                coordinator,
                Api.LEAVE_GROUP,
                version -> requests.leave(member, version),
                LeaveGroupResponseData::errorCode);
    }
}
