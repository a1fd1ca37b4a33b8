package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.Leader;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.Network;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Node;

/** Decides which partitions to fetch from which broker, ahead of the caller and within the budget. Owned by the engine thread. */
public final class Fetcher {

    /** A feed paused for less than this is taken to be catching its breath, and keeps its bytes. */
    private static final long DROP_PAUSED_AFTER_MS = 200;

    private static final long TRIM_POOL_EVERY_MS = 3_000;

    private final LoopClock clock;
    private final SubscriptionState subscriptions;
    private final MetadataUpdater metadata;
    private final FetchBudget budget;
    private final BrokerFetches.Shared shared;
    private final int fixedPartitionBytes;
    private final Map<Integer, BrokerFetches> byBroker = new HashMap<>();
    private final List<BrokerFetches> brokers = new ArrayList<>();
    private long trimAt;
    private long relieveAt;

    public Fetcher(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            SubscriptionState subscriptions,
            ResetPolicy resets,
            FetchBudget budget,
            Runnable onFetched) {
        this.clock = context.clock();
        this.subscriptions = subscriptions;
        this.metadata = metadata;
        this.budget = budget;
        this.shared = new BrokerFetches.Shared(
                context,
                network,
                metadata,
                new FetchAnswers(context, metadata, resets),
                budget,
                new TimedCounter(),
                new AtomicLong(),
                onFetched);
        String key = ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG;
        this.fixedPartitionBytes =
                context.config().originals().containsKey(key) ? context.config().getInt(key) : -1;
    }

    public TimedCounter counter() {
        return shared.counter();
    }

    /** Safe on any thread. */
    public long fetchedBytes() {
        return shared.fetchedBytes().get();
    }

    public void step() {
        // Set before looking, so that a release between the look and the wait is not missed.
        budget.wakeOnRelease(true);
        FetchSizes sizes = sizes();
        long queueBytes = sizes.queueBytes();
        boolean waitsForRoom = false;
        for (OwnedPartition state : subscriptions.owned()) {
            PartitionFeed feed = state.feed();
            if (feed == null
                    || state.pausedSince(clock.now()) != LoopClock.NEVER
                    || state.isRevoking()
                    || !state.isReady()) {
                continue;
            }
            if (feed.queuedBytes() >= queueBytes || state.endsUnreadable()) {
                waitsForRoom = true;
            } else {
                offer(state, feed);
            }
        }
        waitsForRoom |= !sendInTurn(sizes);
        brokers.forEach(broker -> broker.ready().clear());
        budget.wakeOnRelease(waitsForRoom);
        if (clock.reachedAbout(trimAt)) {
            trimAt = clock.now() + TRIM_POOL_EVERY_MS;
            clock.wakeAbout(trimAt);
            budget.pool().trim();
        }
    }

    private FetchSizes sizes() {
        int busy = 0;
        for (OwnedPartition state : subscriptions.owned()) {
            PartitionFeed feed = state.feed();
            if (feed != null
                    && (feed.hasData() || feed.endOffset() > feed.cursor().offset())) {
                busy++;
            }
        }
        return new FetchSizes(
                budget.limit(),
                brokers.size(),
                subscriptions.owned().size(),
                busy,
                fixedPartitionBytes,
                shared.answers().recent().largestBatch());
    }

    private void offer(OwnedPartition state, PartitionFeed feed) {
        Leader leader = metadata.view().leader(state.partition());
        Node node = metadata.leaderNode(state.partition());
        if (leader == null || node == null || state.needsValidation(feed.cursor(), leader.epoch())) {
            return;
        }
        state.validatedUnder(leader.epoch());
        int replica = state.readReplica(clock.now());
        if (replica >= 0) {
            node = metadata.view().brokers().byId(replica);
            if (node == null
                    || leader.offline().contains(replica)
                    || !leader.replicas().contains(replica)) {
                // The leader may keep recommending the unusable follower for a while, so the next fetch backs off.
                state.readFromLeader();
                state.backoff().fail();
                metadata.refresh();
                return;
            }
        }
        BrokerFetches broker = byBroker.get(node.id());
        if (broker == null) {
            broker = new BrokerFetches(node, shared);
            byBroker.put(node.id(), broker);
            brokers.add(broker);
        }
        broker.offer(state, node);
    }

    /** False if the budget ran out. The broker that has waited longest goes first, and nobody overtakes it. */
    private boolean sendInTurn(FetchSizes sizes) {
        brokers.sort(Comparator.comparingLong(BrokerFetches::lastSentAt));
        for (BrokerFetches broker : brokers) {
            if (broker.canSend() && !broker.trySend(sizes)) {
                if (broker.ready().stream()
                        .anyMatch(state -> !requireNonNull(state.feed()).hasData())) {
                    makeRoom();
                }
                return false;
            }
        }
        return true;
    }

    /** A partition has nothing to read and cannot be fetched: takes memory back from those that are not moving. */
    private void makeRoom() {
        if (!clock.reached(relieveAt)) {
            return;
        }
        relieveAt = clock.now() + DROP_PAUSED_AFTER_MS;
        clock.wakeAt(relieveAt);
        for (OwnedPartition state : subscriptions.owned()) {
            PartitionFeed feed = state.feed();
            if (feed == null || !feed.hasData()) {
                continue;
            }
            if (state.isRevoking() || state.pausedSince(clock.now()) <= clock.now() - DROP_PAUSED_AFTER_MS) {
                feed.dropQueued();
            } else {
                feed.compact(clock.now(), budget::holdCopy);
            }
        }
    }

    public CompletableFuture<Void> closeSessions() {
        return CompletableFuture.allOf(
                brokers.stream().map(BrokerFetches::close).toArray(CompletableFuture<?>[]::new));
    }
}
