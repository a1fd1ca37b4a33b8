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

    private final Consumer<KafkaException> onUnsupported;
    private final String rack;
    private final @Nullable String serverAssignor;

    private @Nullable Map<Uuid, Set<Integer>> target;
    private Map<Uuid, Set<Integer>> acknowledged = Map.of();
    private boolean targetIsNew;
    private int seenMetadata;
    private Object sentSubscription = Set.of();
    private boolean announced;
    private boolean inFlight;
    private long heartbeatAt;
    private long waitingForInstanceSince = LoopClock.NEVER;

    EpochMembership(Parts parts, Consumer<KafkaException> onUnsupported) {
        super(parts, Uuid.randomUuid().toString(), true);
        this.onUnsupported = onUnsupported;
        this.rack = context.config().getString(ConsumerConfig.CLIENT_RACK_CONFIG);
        this.serverAssignor = context.config().getString(ConsumerConfig.GROUP_REMOTE_ASSIGNOR_CONFIG);
    }

    @Override
    void check(Subscription subscription) {}

    @Override
    Standing phase() {
        return identity().generation() > JOIN_EPOCH ? Standing.MEMBER : Standing.OUTSIDE;
    }

    @Override
    boolean isHeldByCoordinator() {
        return false;
    }

    /** Only the coordinator starts a rebalance here. */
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
        boolean mayJoin = phase() == Standing.MEMBER || (!handOver.isBusy() && subscriptions.isResolved());
        if (route != null
                && !inFlight
                && mayJoin
                && backoff.isDue()
                && (clock.reached(heartbeatAt) || !sentSubscription.equals(subscription()))) {
            heartbeat(route);
        }
    }

    /** A regular expression, or a set of names. */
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
            failed();
            if (failure instanceof UnsupportedVersionException) {
                onUnsupported.accept(failure);
            }
        });
    }

    private void failed() {
        inFlight = false;
        heartbeatAt = 0;
        parts.heartbeats().failed();
    }

    private void onResponse(ConsumerGroupHeartbeatResponseData response, long sentAt) {
        Errors error = Errors.forCode(response.errorCode());
        if (error != Errors.NONE) {
            failed();
            onError(error, response.errorMessage());
            return;
        }
        inFlight = false;
        waitingForInstanceSince = LoopClock.NEVER;
        parts.heartbeats().succeeded(sentAt, clock.now());
        contact(sentAt);
        boolean first = phase() == Standing.OUTSIDE;
        boolean moved = response.memberEpoch() != identity().generation();
        identify(response.memberId() == null ? identity().memberId() : response.memberId(), response.memberEpoch());
        if (response.assignment() != null || first) {
            Map<Uuid, Set<Integer>> assigned = new HashMap<>();
            if (response.assignment() != null) {
                response.assignment()
                        .topicPartitions()
                        .forEach(topic -> assigned.put(topic.topicId(), Set.copyOf(topic.partitions())));
            }
            targetIsNew |= !assigned.equals(target);
            target = assigned;
        }
        heartbeatAt = Math.min(heartbeatAt, sentAt + nextHeartbeatDelay(response.heartbeatIntervalMs(), moved));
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
            case UNRELEASED_INSTANCE_ID -> {
                // A predecessor that crashed keeps the id until its session has run out.
                waitingForInstanceSince = Math.min(waitingForInstanceSince, clock.now());
                if (context.dispatching() && clock.now() - waitingForInstanceSince <= sessionTimeoutMs) {
                    backoff.fail();
                    report("Another member still holds group.instance.id "
                            + identity().instanceId());
                } else {
                    refuse(error, detail);
                }
            }
            default -> refuse(error, detail);
        }
    }

    @Override
    void onCommitError(Errors error, Identity sentAs) {
        switch (error) {
            case STALE_MEMBER_EPOCH, FENCED_MEMBER_EPOCH, UNKNOWN_MEMBER_ID, GROUP_ID_NOT_FOUND -> heartbeatAt = 0;
            default -> {}
        }
    }

    @Override
    boolean sendLeave(Route route, GroupMembershipOperation operation, Runnable done) {
        boolean isStatic = identity().instanceId() != null;
        if (!announced || (!isStatic && operation == GroupMembershipOperation.REMAIN_IN_GROUP)) {
            return false;
        }
        announced = false;
        ConsumerGroupHeartbeatRequestData body = request(
                isStatic && operation != GroupMembershipOperation.LEAVE_GROUP ? STATIC_LEAVE_EPOCH : LEAVE_EPOCH);
        coordinator.send(
                route, Api.CONSUMER_GROUP_HEARTBEAT, 0, version -> body, response -> done.run(), failure -> done.run());
        return true;
    }
}
