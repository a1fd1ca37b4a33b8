package io.penstock.internal.engine;

import io.penstock.internal.fetch.FetchBudget;
import io.penstock.internal.fetch.Fetcher;
import io.penstock.internal.fetch.InitialPositions;
import io.penstock.internal.fetch.OffsetLookup;
import io.penstock.internal.fetch.ResetPolicy;
import io.penstock.internal.fetch.StandstillWatch;
import io.penstock.internal.fetch.TruncationCheck;
import io.penstock.internal.group.AssignorRunner;
import io.penstock.internal.group.Group;
import io.penstock.internal.metadata.BrokerListPoller;
import io.penstock.internal.metadata.Brokers;
import io.penstock.internal.metadata.ClusterView;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.metadata.TopicConfigLookup;
import io.penstock.internal.metadata.TopicLookup;
import io.penstock.internal.subscription.PartitionListener;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Network;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.jspecify.annotations.Nullable;

/** The engine's parts, wired together and run in order. It does no I/O itself. Owned by the engine thread. */
final class EngineSteps {

    final MetadataUpdater metadata;
    final TopicLookup topics;
    final TopicConfigLookup topicConfigs;
    final SubscriptionState subscriptions;
    final OffsetLookup offsets;
    final Fetcher fetcher;
    final @Nullable Group group;
    final @Nullable PollWatch pollWatch;
    private final BrokerListPoller brokerList;
    private final InitialPositions positions;
    private final TruncationCheck truncation;
    private final StandstillWatch standstills;
    private boolean fetching = true;

    EngineSteps(
            StepContext context,
            Network network,
            FetchBudget budget,
            PartitionListener listener,
            AssignorRunner assignorRunner,
            Runnable wakeEngine) {
        Brokers brokers = new Brokers(context.config(), context.clock());
        metadata = new MetadataUpdater(context, network, new ClusterView(brokers, context.clock()));
        topics = new TopicLookup(context, network, brokers);
        topicConfigs = new TopicConfigLookup(network, brokers);
        subscriptions = new SubscriptionState(context, metadata, listener, wakeEngine);
        brokerList = new BrokerListPoller(context, network, metadata, subscriptions::topics);
        offsets = new OffsetLookup(context, network, metadata);
        Group member = context.groupId() == null
                ? null
                : new Group(context, network, metadata, subscriptions, listener, assignorRunner);
        group = member;
        pollWatch = member == null || context.dispatching() ? null : new PollWatch(context, member, wakeEngine);
        ResetPolicy resets = new ResetPolicy(context, subscriptions, metadata);
        InitialPositions.Committed committed = member == null
                ? null
                : partitions -> {
                    CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> result = new CompletableFuture<>();
                    member.committed(partitions, result);
                    return result;
                };
        positions = new InitialPositions(context, subscriptions, metadata, offsets, resets, committed);
        truncation = new TruncationCheck(context, network, metadata, subscriptions, resets);
        fetcher = new Fetcher(context, network, metadata, subscriptions, resets, budget, listener::onFetched);
        standstills =
                new StandstillWatch(context, subscriptions, metadata.view(), offsets, budget, listener::onFetched);
    }

    void subscribe(Subscription subscription) {
        boolean wasInGroup = subscriptions.subscription().needsGroup();
        if (group != null) {
            group.check(subscription);
        }
        subscriptions.subscribe(subscription);
        if (group != null && wasInGroup && !subscription.needsGroup()) {
            group.leave(GroupMembershipOperation.DEFAULT);
        }
        if (pollWatch != null && subscription.equals(Subscription.NONE)) {
            pollWatch.forgetPolls();
        }
    }

    Group requireGroup() {
        if (group == null) {
            throw new InvalidGroupIdException("Committed offsets need a group.id");
        }
        return group;
    }

    /** Ends fetching for good. */
    CompletableFuture<Void> stopFetching() {
        fetching = false;
        return fetcher.closeSessions();
    }

    /** Runs each step once. A step comes before those it asks for help, so that they send its request in the same round. */
    void run() {
        subscriptions.step();
        if (fetching) {
            brokerList.step();
            positions.step();
            truncation.step();
            fetcher.step();
            standstills.step();
        }
        if (pollWatch != null) {
            pollWatch.step();
        }
        if (group != null) {
            group.step();
        }
        offsets.step();
        topics.step();
        metadata.step();
    }
}
