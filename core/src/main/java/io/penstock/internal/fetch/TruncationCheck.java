package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.Leader;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.ByTopic;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Route;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks a new leader whether its log still holds what was fetched from the old one, before more is fetched. Owned by the
 * engine thread.
 */
public final class TruncationCheck {

    private record Check(OwnedPartition state, Position position, int leaderEpoch, int token) {}

    private static final Logger LOG = LoggerFactory.getLogger(TruncationCheck.class);

    /**
     * An epoch above the leader's means stale metadata at first. After this long the leader is asked, and if other brokers
     * confirm it, the offset is taken to come from another log.
     */
    private static final long WAIT_FOR_EPOCH_MS = 10_000;

    private final StepContext context;
    private final Network network;
    private final MetadataUpdater metadata;
    private final SubscriptionState subscriptions;
    private final ResetPolicy resets;

    public TruncationCheck(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            ResetPolicy resets) {
        this.context = context;
        this.network = network;
        this.metadata = metadata;
        this.subscriptions = subscriptions;
        this.resets = resets;
    }

    public void step() {
        Map<Route, Map<TopicPartition, Check>> byLeader = new HashMap<>();
        for (OwnedPartition state : subscriptions.owned()) {
            PartitionFeed feed = state.feed();
            Leader leader = feed != null && state.isReady() ? metadata.view().leader(state.partition()) : null;
            if (feed == null || leader == null || !state.needsValidation(feed.cursor(), leader.epoch())) {
                continue;
            }
            Position position = feed.cursor();
            Node node = metadata.leaderNode(state.partition());
            if (position.epoch() > leader.epoch() && !context.clock().reached(state.answeredAt() + WAIT_FOR_EPOCH_MS)) {
                metadata.refresh();
            } else if (node != null) {
                byLeader.computeIfAbsent(Route.to(node, Route.Lane.CONTROL), route -> new HashMap<>())
                        .put(state.partition(), new Check(state, position, leader.epoch(), state.beginRequest()));
            }
        }
        byLeader.forEach(this::send);
    }

    private void send(Route route, Map<TopicPartition, Check> checks) {
        OffsetForLeaderEpochRequestData body = new OffsetForLeaderEpochRequestData().setReplicaId(-1);
        body.topics()
                .addAll(ByTopic.group(
                        checks,
                        (partition, check) -> new OffsetForLeaderEpochRequestData.OffsetForLeaderPartition()
                                .setPartition(partition.partition())
                                .setCurrentLeaderEpoch(check.leaderEpoch())
                                .setLeaderEpoch(check.position().epoch()),
                        (topic, partitions) -> new OffsetForLeaderEpochRequestData.OffsetForLeaderTopic()
                                .setTopic(topic)
                                .setPartitions(partitions)));
        network.send(
                route,
                Api.OFFSET_FOR_LEADER_EPOCH,
                version -> body,
                response -> {
                    response.topics()
                            .forEach(topic -> topic.partitions().forEach(answer -> {
                                Check check = checks.remove(new TopicPartition(topic.topic(), answer.partition()));
                                if (check != null && check.state().endRequest(check.token())) {
                                    accept(check, answer);
                                }
                            }));
                    abandon(checks.values(), false);
                },
                failure -> abandon(checks.values(), failure instanceof UnsupportedVersionException));
    }

    private void abandon(Collection<Check> checks, boolean brokerCannotTell) {
        for (Check check : checks) {
            if (!check.state().endRequest(check.token())) {
                continue;
            }
            if (brokerCannotTell) {
                check.state().validatedUnder(check.leaderEpoch());
            } else {
                check.state().backoff().fail();
                metadata.refresh();
            }
        }
    }

    private void accept(Check check, OffsetForLeaderEpochResponseData.EpochEndOffset answer) {
        OwnedPartition state = check.state();
        Errors error = Errors.forCode(answer.errorCode());
        boolean defined = answer.endOffset() >= 0 && answer.leaderEpoch() >= 0;
        if (error == Errors.NONE
                && defined
                && answer.endOffset() >= check.position().offset()) {
            state.validatedUnder(check.leaderEpoch());
            state.backoff().reset();
            context.problems().clear(state.subject());
            return;
        }
        state.backoff().fail();
        if (error == Errors.TOPIC_AUTHORIZATION_FAILED) {
            context.problems()
                    .raise(
                            state.subject(),
                            new TopicAuthorizationException(
                                    Set.of(state.partition().topic())));
        } else if (error != Errors.NONE) {
            metadata.refresh();
            if (state.backoff().isAtItsLongest()) {
                context.problems().report(state.subject(), "The leader of " + state.partition() + " answers " + error);
            }
        } else if (defined) {
            truncated(check, new Position(answer.endOffset(), answer.leaderEpoch()));
        } else {
            requireNonNull(state.feed()).dropQueued();
            resets.outOfRange(state, check.position(), check.leaderEpoch());
        }
    }

    private void truncated(Check check, Position end) {
        OwnedPartition state = check.state();
        Position position = check.position();
        PartitionFeed feed = requireNonNull(state.feed());
        // If the caller has not read that far, forgetting the unread bytes is all it takes; the next check will tell.
        feed.dropQueued();
        if (!feed.isDrainedAt(position) || !resets.mayGiveUp(state, position, check.leaderEpoch())) {
            return;
        }
        TopicPartition partition = state.partition();
        if (resets.forbidsResets()) {
            context.problems()
                    .raise(
                            state.subject(),
                            new LogTruncationException(
                                    Map.of(partition, position.offset()),
                                    Map.of(
                                            partition,
                                            new OffsetAndMetadata(end.offset(), Optional.of(end.epoch()), ""))));
        } else {
            LOG.warn(
                    "[{}] {} was truncated: offsets {} to {} are gone or hold other records now; going on at {}",
                    context.clientId(),
                    partition,
                    end.offset(),
                    position.offset() - 1,
                    end.offset());
            subscriptions.open(state, new PartitionFeed.Start(end, PartitionFeed.Origin.TRUNCATION));
        }
    }
}
