package io.penstock.internal.group;

import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The group protocol of KIP-848: the coordinator sends a target, and the member works towards it and acknowledges. Every
 * heartbeat carries every field, so that no failure can leave the two sides with different ideas. Owned by the engine
 * thread.
 */
final class EpochMembership extends Membership {

    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;
    private static final int STATIC_LEAVE_EPOCH = -2;
    private static final int FIRST_REGEX_VERSION = 1;
    private static final int KAFKA_DEFAULT_HEARTBEAT_INTERVAL_MS = 5_000;

    private final Consumer<KafkaException> onUnsupported;
    private final BrokerSessionTimeout sessionTimeout;
    private final String rack;
    private final @Nullable String serverAssignor;

    private @Nullable Map<Uuid, Set<Integer>> target;
    private Map<Uuid, Set<Integer>> acknowledged = Map.of();
    private boolean targetIsNew;
    private int seenMetadata;
    private Object sentSubscription = Set.of();
    private int heartbeatIntervalMs = KAFKA_DEFAULT_HEARTBEAT_INTERVAL_MS;

    /** Whether a heartbeat has been sent since the last leave, so that the coordinator may know this member. */
    private boolean announced;

    /** Whether the coordinator may have this member's own id down as the holder of its instance id. */
    private boolean mayHoldInstanceId;

    private boolean inFlight;
    private long heartbeatAt;
    private long waitingForInstanceSince = LoopClock.NEVER;

    EpochMembership(Parts parts, Consumer<KafkaException> onUnsupported) {
        super(parts, Uuid.randomUuid().toString(), true);
        this.onUnsupported = onUnsupported;
        this.sessionTimeout = new BrokerSessionTimeout(coordinator);
        this.rack = context.config().getString(ConsumerConfig.CLIENT_RACK_CONFIG);
        this.serverAssignor = context.config().getString(ConsumerConfig.GROUP_REMOTE_ASSIGNOR_CONFIG);
    }

    @Override
    void check(Subscription subscription) {}

    @Override
    MemberState protocolState() {
        return identity().generation() > JOIN_EPOCH ? MemberState.MEMBER : MemberState.OUTSIDE;
    }

    @Override
    int sessionTimeoutMs() {
        return sessionTimeout.millis();
    }

    @Override
    int heartbeatIntervalMs() {
        return heartbeatIntervalMs;
    }

    /**
     * The member keeps its epoch, because it may well still be in the group: a new coordinator starts every session anew,
     * and the timeout may be a guess. The next answer either fences it or names the partitions to take up again.
     */
    @Override
    void onSessionExpired(String reason) {
        losePartitions(reason);
        target = null;
    }

    /** Does nothing, because under KIP-848 only the coordinator starts a rebalance. */
    @Override
    void requestRebalance(String reason) {}

    @Override
    void forgetGroup() {
        target = null;
        acknowledged = Map.of();
        inFlight = false;
        heartbeatAt = 0;
    }

    @Override
    void participate() {
        if (target != null
                && !handOver.isBusy()
                && (targetIsNew || seenMetadata != parts.metadata().view().version())) {
            reconcile(target);
        }
        Route route = coordinator.route();
        boolean mayJoin = protocolState() == MemberState.MEMBER || (!handOver.isBusy() && subscriptions.isResolved());
        if (route != null
                && !inFlight
                && mayJoin
                && backoff.isDue()
                && (clock.reached(heartbeatAt) || !sentSubscription.equals(subscription()))) {
            heartbeat(route);
        }
    }

    /** The subscription as a heartbeat carries it: a regular expression, or a set of names. */
    private Object subscription() {
        return subscriptions.subscription() instanceof Subscription.BrokerMatching matching
                ? matching.regex()
                : subscriptions.topics();
    }

    private void reconcile(Map<Uuid, Set<Integer>> wanted) {
        seenMetadata = parts.metadata().view().version();
        Map<Uuid, String> names = new HashMap<>();
        subscriptions
                .owned()
                .forEach(state -> names.put(state.topicId(), state.partition().topic()));
        parts.metadata().view().topics().forEach(topic -> names.put(topic.id(), topic.name()));
        Map<Uuid, Set<Integer>> resolved = new HashMap<>(wanted);
        if (resolved.keySet().retainAll(names.keySet())) {
            parts.metadata().refresh();
        }
        if (!targetIsNew && resolved.equals(acknowledged)) {
            return;
        }
        Set<TopicPartition> partitions = new HashSet<>();
        resolved.forEach(
                (id, numbers) -> numbers.forEach(number -> partitions.add(new TopicPartition(names.get(id), number))));
        beginRebalance();
        targetIsNew = handOver.revoke(owned -> !partitions.contains(owned.partition()));
        if (!targetIsNew) {
            acknowledged = resolved;
            heartbeatAt = 0;
            completeRebalance(partitions, resolved.size() == wanted.size());
        }
    }

    private ConsumerGroupHeartbeatRequestData request(int epoch) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(coordinator.groupId())
                .setMemberId(identity().memberId())
                .setMemberEpoch(epoch)
                .setInstanceId(identity().instanceId());
    }

    private void heartbeat(Route route) {
        ConsumerGroupHeartbeatRequestData body = request(
                        Math.max(JOIN_EPOCH, identity().generation()))
                .setRackId(rack.isEmpty() ? null : rack)
                .setRebalanceTimeoutMs(rebalanceTimeoutMs)
                .setServerAssignor(serverAssignor)
                .setTopicPartitions(acknowledged.entrySet().stream()
                        .map(topic -> new ConsumerGroupHeartbeatRequestData.TopicPartitions()
                                .setTopicId(topic.getKey())
                                .setPartitions(List.copyOf(topic.getValue())))
                        .toList());
        sentSubscription = subscription();
        Api<ConsumerGroupHeartbeatResponseData> api = Api.CONSUMER_GROUP_HEARTBEAT;
        if (sentSubscription instanceof String regex) {
            body.setSubscribedTopicRegex(regex).setSubscribedTopicNames(List.of());
            api = api.from(FIRST_REGEX_VERSION);
        } else {
            body.setSubscribedTopicNames(List.copyOf(subscriptions.topics()));
        }
        long sentAt = clock.now();
        inFlight = true;
        announced = true;
        heartbeatAt = LoopClock.NEVER;
        send(route, api, 0, body, response -> onResponse(response, sentAt), failure -> {
            onHeartbeatFailed();
            // The coordinator may have handled the request although no answer came, and so may have registered the
            // instance id.
            mayHoldInstanceId = true;
            if (failure instanceof UnsupportedVersionException) {
                onUnsupported.accept(failure);
            }
        });
    }

    private void onHeartbeatFailed() {
        inFlight = false;
        heartbeatAt = 0;
        parts.heartbeats().failed();
    }

    private void onResponse(ConsumerGroupHeartbeatResponseData response, long sentAt) {
        Errors error = Errors.forCode(response.errorCode());
        if (error != Errors.NONE) {
            onHeartbeatFailed();
            onError(error, response.errorMessage());
            return;
        }
        inFlight = false;
        waitingForInstanceSince = LoopClock.NEVER;
        parts.heartbeats().succeeded(sentAt, clock.now());
        succeededAt(sentAt);
        mayHoldInstanceId = true;
        heartbeatIntervalMs = response.heartbeatIntervalMs();
        if (context.dispatching()) {
            sessionTimeout.ask();
        }

        boolean moved = response.memberEpoch() != identity().generation();
        identify(response.memberId() == null ? identity().memberId() : response.memberId(), response.memberEpoch());
        if (response.assignment() != null) {
            Map<Uuid, Set<Integer>> assigned = new HashMap<>();
            response.assignment()
                    .topicPartitions()
                    .forEach(topic -> assigned.put(topic.topicId(), Set.copyOf(topic.partitions())));
            targetIsNew |= !assigned.equals(target);
            target = assigned;
        } else if (target == null) {
            // An answer with no assignment confirms what the request said that the member owns.
            targetIsNew = true;
            target = acknowledged;
        }
        heartbeatAt = Math.min(heartbeatAt, sentAt + nextHeartbeatDelay(heartbeatIntervalMs, moved));
    }

    private void onError(Errors error, @Nullable String detail) {
        switch (error) {
            case FENCED_MEMBER_EPOCH, UNKNOWN_MEMBER_ID -> {
                lose("the coordinator answered " + error);
                backoff.fail();
            }
            case UNSUPPORTED_VERSION -> {
                backoff.fail();
                onUnsupported.accept(coordinator.refusal(error, detail));
            }
            case UNRELEASED_INSTANCE_ID -> onInstanceIdTaken(detail);
            default -> refuse(error, detail);
        }
    }

    private void onInstanceIdTaken(@Nullable String detail) {
        Route route = coordinator.route();
        if (mayHoldInstanceId && route != null) {
            // The coordinator refuses a second join even from the holder itself, as after an answer that got lost. A
            // static leave releases the id if this member holds it, and is refused without effect if another does.
            mayHoldInstanceId = false;
            send(
                    route,
                    Api.CONSUMER_GROUP_HEARTBEAT,
                    0,
                    request(STATIC_LEAVE_EPOCH),
                    response -> mayHoldInstanceId |= coordinator.handles(Errors.forCode(response.errorCode())),
                    failure -> mayHoldInstanceId = true);
            return;
        }
        // A predecessor that crashed keeps the id until its session has run out.
        waitingForInstanceSince = Math.min(waitingForInstanceSince, clock.now());
        if (context.dispatching() && clock.now() - waitingForInstanceSince <= sessionTimeoutMs()) {
            backoff.fail();
            sessionTimeout.ask();
            report("Another member still holds group.instance.id " + identity().instanceId());
        } else {
            refuse(Errors.UNRELEASED_INSTANCE_ID, detail);
        }
    }

    @Override
    public void onCommitError(Errors error, MemberIdentity sentAs) {
        switch (error) {
            case STALE_MEMBER_EPOCH, FENCED_MEMBER_EPOCH, UNKNOWN_MEMBER_ID, GROUP_ID_NOT_FOUND -> heartbeatAt = 0;
            default -> {}
        }
    }

    @Override
    @Nullable
    PendingLeave<?> prepareLeave(GroupMembershipOperation operation) {
        boolean isStatic = identity().instanceId() != null;
        if (!announced || (!isStatic && operation == GroupMembershipOperation.REMAIN_IN_GROUP)) {
            return null;
        }
        announced = false;
        ConsumerGroupHeartbeatRequestData body = request(
                isStatic && operation != GroupMembershipOperation.LEAVE_GROUP ? STATIC_LEAVE_EPOCH : LEAVE_EPOCH);
        return new PendingLeave<>(
                clock,
                coordinator,
                Api.CONSUMER_GROUP_HEARTBEAT,
                version -> body,
                ConsumerGroupHeartbeatResponseData::errorCode);
    }
}
