package io.penstock.internal.engine;

import io.penstock.internal.group.Group;
import io.penstock.internal.group.PendingCommit;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.KafkaClientsCompat;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metrics.Metrics;
import org.jspecify.annotations.Nullable;

/** The {@link Engine}: turns each call into a message for the {@link EngineThread}. Safe on any thread. */
public final class ThreadedEngine implements Engine {

    private final EngineThread thread;
    private final EngineSteps steps;
    private volatile boolean assignedByHand;

    private ThreadedEngine(EngineThread thread) {
        this.thread = thread;
        this.steps = thread.steps;
    }

    /** Checks the settings and starts the thread, which connects when it first needs to. */
    public static Engine start(EngineConfig config, EngineListener listener) {
        // A registry without reporters holds no thread or other resource, so nobody needs to close it.
        return start(config, listener, new Metrics());
    }

    /** As the other {@code start}, with the network's metrics going to the given registry. */
    public static Engine start(EngineConfig config, EngineListener listener, Metrics metrics) {
        try {
            EngineThread thread = new EngineThread(config, listener, metrics);
            thread.start();
            return new ThreadedEngine(thread);
        } catch (LinkageError e) {
            throw KafkaClientsCompat.Misfit.explain(e);
        }
    }

    @Override
    public CompletableFuture<Void> subscribe(Subscription subscription) {
        return run(() -> {
            steps.subscribe(subscription);
            assignedByHand = subscription instanceof Subscription.Manual;
        });
    }

    @Override
    public CompletableFuture<Void> seek(TopicPartition partition, Position position, long token) {
        PartitionFeed.Start start = new PartitionFeed.Start(position, PartitionFeed.Origin.SEEK, "", 0, token);
        return run(() -> steps.subscriptions.open(steps.subscriptions.require(partition), start));
    }

    @Override
    public CompletableFuture<Void> seekToTime(TopicPartition partition, long timestamp) {
        return run(() -> steps.subscriptions.reset(
                steps.subscriptions.require(partition),
                new OwnedPartition.Reset(timestamp, PartitionFeed.Origin.SEEK, -1)));
    }

    @Override
    public CompletableFuture<Void> commit(
            Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout, boolean retry) {
        Map<TopicPartition, OffsetAndMetadata> copy = Map.copyOf(offsets);
        return within(timeout, "commit offsets", result -> {
            Map<TopicPartition, PendingCommit.Entry> entries = new HashMap<>();
            copy.forEach((partition, offset) -> {
                OwnedPartition state = steps.subscriptions.find(partition);
                entries.put(
                        partition,
                        new PendingCommit.Entry(offset, state == null ? Uuid.ZERO_UUID : state.topicId(), null));
            });
            steps.requireGroup().commit(new PendingCommit(entries, retry, result));
        });
    }

    @Override
    public CompletableFuture<Void> commitFeeds(Map<PartitionFeed, OffsetAndMetadata> offsets, Duration timeout) {
        Map<PartitionFeed, OffsetAndMetadata> copy = Map.copyOf(offsets);
        return within(timeout, "commit offsets", result -> {
            Map<TopicPartition, PendingCommit.Entry> entries = new HashMap<>();
            copy.forEach((feed, offset) -> {
                if (feed.isOpen()) {
                    Uuid topicId = steps.subscriptions.require(feed.partition()).topicId();
                    entries.put(feed.partition(), new PendingCommit.Entry(offset, topicId, feed));
                }
            });
            steps.requireGroup().commit(new PendingCommit(entries, true, result));
        });
    }

    @Override
    public CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> committed(
            Set<TopicPartition> partitions, Duration timeout) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        return within(
                timeout,
                "read the committed offsets",
                result -> steps.requireGroup().committed(copy, result));
    }

    @Override
    public CompletableFuture<Map<TopicPartition, OffsetAndTimestamp>> listOffsets(
            Map<TopicPartition, Long> timestamps, Duration timeout) {
        Map<TopicPartition, Long> copy = Map.copyOf(timestamps);
        return within(timeout, "look up offsets", result -> steps.offsets.findAll(copy, result));
    }

    @Override
    public CompletableFuture<Map<String, List<PartitionInfo>>> describeTopics(
            @Nullable Set<String> topics, Duration timeout) {
        Set<String> copy = topics == null ? null : Set.copyOf(topics);
        return within(timeout, "read topic metadata", result -> steps.topics.describe(copy, result));
    }

    @Override
    public CompletableFuture<Map<String, String>> topicSettings(String topic, List<String> names, Duration timeout) {
        return within(timeout, "read a topic's settings", result -> steps.topicConfigs.ask(topic, names, result));
    }

    @Override
    public CompletableFuture<Ownership> ownership(List<PartitionFeed> feeds) {
        return thread.call(result -> result.complete(new Ownership(
                steps.requireGroup().requireMember(),
                feeds.stream().filter(PartitionFeed::isOpen).collect(Collectors.toSet()))));
    }

    @Override
    public void loadPositions(Set<TopicPartition> partitions) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        run(() -> steps.subscriptions.owned().stream()
                .filter(state -> copy.contains(state.partition()))
                .forEach(state -> state.setAwaitsCaller(false)));
    }

    @Override
    public void requestRebalance(String reason) {
        run(() -> steps.requireGroup().requestRebalance(reason));
    }

    @Override
    public void polled() {
        if (steps.pollWatch != null) {
            steps.pollWatch.polled(LoopClock.systemMillis());
        }
    }

    @Override
    public void expectClose() {
        run(() -> {
            if (steps.group != null) {
                steps.group.expectClose();
            }
        });
    }

    @Override
    public EngineStatus status() {
        long now = LoopClock.systemMillis();
        Group group = steps.group;
        Function<Function<Group, TimedCounter>, EngineStatus.Activity> activity = counter ->
                (group == null ? new TimedCounter() : counter.apply(group)).read(now, EngineStatus.Activity::new);
        return new EngineStatus(
                thread.network.isReachable(now),
                thread.context.problems().current(now),
                thread.context.standstills().current(now),
                steps.metadata.view().clusterId(),
                group == null ? null : group.describe(),
                assignedByHand || (group != null && group.isSettled()),
                steps.subscriptions.topics(),
                thread.budget.used(),
                steps.fetcher.counter().read(now, EngineStatus.Activity::new),
                steps.fetcher.fetchedBytes(),
                activity.apply(Group::commits),
                activity.apply(Group::rebalances),
                activity.apply(Group::heartbeats));
    }

    @Override
    public CompletableFuture<Void> close(Duration timeout, GroupMembershipOperation membership) {
        thread.post(() -> thread.beginShutdown(timeout, membership));
        return thread.ended().copy();
    }

    private CompletableFuture<Void> run(Runnable task) {
        return thread.call(result -> {
            task.run();
            result.complete(null);
        });
    }

    private <T> CompletableFuture<T> within(Duration timeout, String what, Consumer<CompletableFuture<T>> task) {
        return thread.call(result -> {
            thread.deadlines.add(result, timeout, what);
            task.accept(result);
        });
    }
}
