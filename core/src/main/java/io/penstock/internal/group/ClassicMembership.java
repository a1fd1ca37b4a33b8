package io.penstock.internal.group;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The classic group protocol, eager or cooperative: join, sync, heartbeat. Owned by the engine thread. */
final class ClassicMembership extends Membership {

    private enum State {
        /** Has no generation; a join follows. */
        OUT,
        /** A join or a sync failed; another join follows. */
        BETWEEN,
        JOINING,
        /** The leader, waiting for metadata to assign from. */
        LEADING,
        SYNCING,
        STABLE
    }

    private static final String PROTOCOL_TYPE = "consumer";
    private static final int FIRST_BATCHED_LEAVE_VERSION = 3;
    private static final int FIRST_STATIC_JOIN_VERSION = 5;
    private static final int MAX_REASON_LENGTH = 255;
    private static final long ASSIGNOR_RETRY_MS = 1_000;

    private final Assignors assignors;
    private final GroupTopics groupTopics;
    private final int heartbeatIntervalMs;

    private State state = State.OUT;
    private @Nullable String rejoinReason;
    private Set<String> joinedTopics = Set.of();
    private @Nullable JoinGroupResponseData joined;
    private @Nullable Set<TopicPartition> assignedOnceRevoked;
    private int ownedInGeneration = -1;
    private boolean heartbeatInFlight;
    private long heartbeatAt;

    ClassicMembership(Parts parts) {
        super(parts, "", false);
        this.assignors = new Assignors(context);
        this.groupTopics = new GroupTopics(parts.metadata());
        this.heartbeatIntervalMs = context.config().getInt(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG);
        if (heartbeatIntervalMs >= sessionTimeoutMs) {
            throw new ConfigException("heartbeat.interval.ms must be lower than session.timeout.ms");
        }
    }

    @Override
    void check(Subscription subscription) {
        if (subscription instanceof Subscription.BrokerMatching) {
            throw new UnsupportedOperationException("A SubscriptionPattern needs group.protocol=consumer");
        }
        if (subscription.needsGroup() && assignors.isEmpty()) {
            throw new IllegalStateException("Subscribing needs at least one assignor in partition.assignment.strategy");
        }
    }

    @Override
    Standing phase() {
        if (state == State.STABLE) {
            return Standing.MEMBER;
        }
        return identity().generation() < 0 ? Standing.OUTSIDE : Standing.JOINING;
    }

    @Override
    boolean isHeldByCoordinator() {
        return state == State.JOINING || state == State.SYNCING;
    }

    @Override
    void requestRebalance(String reason) {
        if (rejoinReason == null) {
            rejoinReason = reason;
            beginRebalance();
        }
    }

    @Override
    void forgetGroup() {
        state = State.OUT;
        rejoinReason = null;
        assignedOnceRevoked = null;
        ownedInGeneration = -1;
        heartbeatInFlight = false;
        groupTopics.stopLeading();
    }

    @Override
    void participate() {
        Route route = coordinator.route();
        switch (state) {
            case OUT, BETWEEN -> joinWhenReady(route);
            case LEADING -> {
                if (route != null && groupTopics.isFresh()) {
                    assignAndSync(route);
                }
            }
            case STABLE -> stay(route);
            case JOINING, SYNCING -> {
                if (route != null && worksWhileHeld() && clock.reached(heartbeatAt)) {
                    heartbeatWhileHeld(route);
                }
            }
        }
    }

    private void stay(@Nullable Route route) {
        if (route != null && !heartbeatInFlight && clock.reached(heartbeatAt) && backoff.isDue()) {
            heartbeat(route);
        }
        if (subscriptions.isResolved() && !subscriptions.topics().equals(joinedTopics)) {
            requestRebalance("the subscription changed");
        } else if (groupTopics.changedSinceSnapshot()) {
            requestRebalance("the number of partitions changed");
        }
        if (assignedOnceRevoked == null) {
            if (rejoinReason != null) {
                joinWhenReady(route);
            }
        } else if (!handOver.isBusy()) {
            // Not joining again in this round lets the new partitions' offsets be asked for first.
            completeRebalance(assignedOnceRevoked, rejoinReason == null);
            assignedOnceRevoked = null;
        }
    }

    private void joinWhenReady(@Nullable Route route) {
        if (handOver.isBusy() || !subscriptions.isResolved()) {
            return;
        }
        beginRebalance();
        // Between generations commits wait, so a revocation could not end; the next assignment will start it.
        boolean mayCommit = state == State.STABLE;
        if (handOver.revoke(owned -> !assignors.isCooperative() || (mayCommit && !owned.isWanted()))
                || route == null
                || !backoff.isDue()) {
            return;
        }
        joinedTopics = subscriptions.topics();
        String reason = rejoinReason == null ? "" : rejoinReason;
        JoinGroupRequestData body = new JoinGroupRequestData()
                .setGroupId(coordinator.groupId())
                .setMemberId(identity().memberId())
                .setGroupInstanceId(identity().instanceId())
                .setSessionTimeoutMs(sessionTimeoutMs)
                .setRebalanceTimeoutMs(rebalanceTimeoutMs)
                .setProtocolType(PROTOCOL_TYPE)
                .setReason(reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH)));
        body.protocols().addAll(assignors.offer(joinedTopics, subscriptions.assignment(), ownedInGeneration));
        rejoinReason = null;
        state = State.JOINING;
        heartbeatAt = clock.now() + heartbeatIntervalMs;
        send(
                route,
                identity().instanceId() == null ? Api.JOIN_GROUP : Api.JOIN_GROUP.from(FIRST_STATIC_JOIN_VERSION),
                rebalanceTimeoutMs,
                body,
                response -> onJoined(route, response),
                this::onRebalanceFailure);
    }

    private void onJoined(Route route, JoinGroupResponseData response) {
        Errors error = Errors.forCode(response.errorCode());
        if (error == Errors.MEMBER_ID_REQUIRED) {
            state = State.BETWEEN;
            identify(response.memberId(), -1);
        } else if (error != Errors.NONE) {
            onRebalanceError(error);
        } else {
            contact(clock.now());
            joined = response;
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

    private void assignAndSync(Route route) {
        JoinGroupResponseData join = requireNonNull(joined);
        Cluster cluster = groupTopics.snapshot();
        try {
            sync(route, join.skipAssignment() ? List.of() : assignors.assign(join, cluster));
        } catch (RuntimeException e) {
            onAssignorFailure(e);
        }
    }

    private void onAssignorFailure(RuntimeException cause) {
        state = State.BETWEEN;
        parts.rebalances().failed();
        backoff.holdFor(ASSIGNOR_RETRY_MS);
        refuse(new KafkaException("No assignment could be made or read in group " + coordinator.groupId(), cause));
    }

    private void sync(Route route, List<SyncGroupRequestData.SyncGroupRequestAssignment> assignments) {
        SyncGroupRequestData body = new SyncGroupRequestData()
                .setGroupId(coordinator.groupId())
                .setMemberId(identity().memberId())
                .setGenerationId(identity().generation())
                .setGroupInstanceId(identity().instanceId())
                .setProtocolType(PROTOCOL_TYPE)
                .setProtocolName(requireNonNull(joined).protocolName())
                .setAssignments(assignments);
        state = State.SYNCING;
        send(route, Api.SYNC_GROUP, sessionTimeoutMs, body, this::onSynced, this::onRebalanceFailure);
    }

    private void onSynced(SyncGroupResponseData response) {
        Errors error = Errors.forCode(response.errorCode());
        if (error != Errors.NONE) {
            onRebalanceError(error);
            return;
        }
        contact(clock.now());
        state = State.STABLE;
        ownedInGeneration = identity().generation();
        heartbeatAt = clock.now() + nextHeartbeatDelay(heartbeatIntervalMs, true);
        if (!isParticipating()) {
            return;
        }
        ConsumerPartitionAssignor.Assignment assignment;
        try {
            assignment = ConsumerProtocolCodec.readAssignment(response.assignment());
            assignors.named(requireNonNull(joined).protocolName()).onAssignment(assignment, describe());
        } catch (RuntimeException e) {
            onAssignorFailure(e);
            return;
        }
        Set<TopicPartition> partitions = new HashSet<>(assignment.partitions());
        if (partitions.removeIf(partition -> !subscriptions.topics().contains(partition.topic()))) {
            requestRebalance("the assignment is outside the subscription");
        }
        if (handOver.revoke(owned -> !partitions.contains(owned.partition()))) {
            requestRebalance("revoked partitions need an owner");
        }
        assignedOnceRevoked = partitions;
    }

    private void onRebalanceFailure(KafkaException failure) {
        state = State.BETWEEN;
        parts.rebalances().failed();
        if (failure instanceof UnsupportedVersionException) {
            refuse(failure);
        }
    }

    private void onRebalanceError(Errors error) {
        state = State.BETWEEN;
        parts.rebalances().failed();
        if (error == Errors.REBALANCE_IN_PROGRESS) {
            contact(clock.now());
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

    private HeartbeatRequestData heartbeatRequest() {
        return new HeartbeatRequestData()
                .setGroupId(coordinator.groupId())
                .setMemberId(identity().memberId())
                .setGenerationId(identity().generation())
                .setGroupInstanceId(identity().instanceId());
    }

    /** A join that the coordinator keeps looks just like one that never arrived; only this tells them apart. */
    private void heartbeatWhileHeld(Route route) {
        long sentAt = clock.now();
        heartbeatAt = sentAt + heartbeatIntervalMs;
        clock.wakeAt(heartbeatAt);
        // On another connection, since the join blocks its own.
        send(
                route.on(Route.Lane.CONTROL),
                Api.HEARTBEAT,
                0,
                heartbeatRequest(),
                response -> {
                    switch (Errors.forCode(response.errorCode())) {
                        case NONE, REBALANCE_IN_PROGRESS, ILLEGAL_GENERATION -> contact(sentAt);
                        case UNKNOWN_MEMBER_ID -> {
                            if (isHeldByCoordinator()) {
                                coordinator.interrupt();
                                loseIfFenced(Errors.UNKNOWN_MEMBER_ID);
                            }
                        }
                        default -> {}
                    }
                },
                failure -> {});
    }

    private void heartbeat(Route route) {
        Identity sentAs = identity();
        long sentAt = clock.now();
        HeartbeatRequestData body = heartbeatRequest();
        heartbeatInFlight = true;
        send(
                route,
                Api.HEARTBEAT,
                0,
                body,
                response -> {
                    heartbeatInFlight = false;
                    Errors error = Errors.forCode(response.errorCode());
                    if (error == Errors.NONE || error == Errors.REBALANCE_IN_PROGRESS) {
                        parts.heartbeats().succeeded(sentAt, clock.now());
                        contact(sentAt);
                        heartbeatAt = sentAt + nextHeartbeatDelay(heartbeatIntervalMs, false);
                    } else {
                        parts.heartbeats().failed();
                    }
                    if (error != Errors.NONE && !onMemberError(error, sentAs)) {
                        refuse(error, null);
                    }
                },
                failure -> {
                    heartbeatInFlight = false;
                    parts.heartbeats().failed();
                });
    }

    @Override
    void onCommitError(Errors error, Identity sentAs) {
        if (!onMemberError(error, sentAs) && error == Errors.FENCED_INSTANCE_ID) {
            refuse(error, null);
        }
    }

    /** Handles the errors that say something about this member's generation, and says whether this was one. */
    private boolean onMemberError(Errors error, Identity sentAs) {
        if (state != State.STABLE || !sentAs.equals(identity())) {
            // About a generation that is already being replaced.
            return true;
        }
        if (error == Errors.REBALANCE_IN_PROGRESS) {
            requestRebalance("the group is rebalancing");
            return true;
        }
        return loseIfFenced(error);
    }

    @Override
    boolean sendLeave(Route route, GroupMembershipOperation operation, Runnable done) {
        Identity member = identity();
        identify("", -1);
        boolean leaves = operation == GroupMembershipOperation.LEAVE_GROUP
                || (operation == GroupMembershipOperation.DEFAULT && member.instanceId() == null);
        if (!leaves || member.memberId().isEmpty()) {
            return false;
        }
        coordinator.send(
                route,
                Api.LEAVE_GROUP,
                0,
                version -> {
                    LeaveGroupRequestData body = new LeaveGroupRequestData().setGroupId(coordinator.groupId());
                    return version < FIRST_BATCHED_LEAVE_VERSION
                            ? body.setMemberId(member.memberId())
                            : body.setMembers(List.of(new LeaveGroupRequestData.MemberIdentity()
                                    .setMemberId(member.memberId())
                                    .setGroupInstanceId(member.instanceId())));
                },
                response -> done.run(),
                failure -> done.run());
        return true;
    }
}
