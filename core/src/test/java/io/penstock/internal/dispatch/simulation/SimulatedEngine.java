package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An engine that keeps the real one's contract with its caller, on simulated logs and with delays that the seed picks. */
final class SimulatedEngine implements Engine {

    private static final Logger LOG = LoggerFactory.getLogger(SimulatedEngine.class);
    private static final EngineStatus.Activity NONE = new EngineStatus.Activity(0, 0, 0, 0, 0, -1);
    private static final EngineStatus STATUS = new EngineStatus(
            true, List.of(), List.of(), null, null, true, Set.of("topic"), 0, NONE, 0, NONE, NONE, NONE);

    final SimulatedProcess process;
    final GroupMember member;
    private final Agenda agenda;
    private final SimulatedGroup group;
    private final Agenda.SerialExecutor thread;
    private final Executor commits;
    private final Map<TopicPartition, PartitionFeed> feeds = new LinkedHashMap<>();
    private final Set<TopicPartition> owned = new HashSet<>();
    private final Set<TopicPartition> revoking = new HashSet<>();
    private final FetchedBatches.Storage storage;
    private final String memberId;
    private int generation;
    private boolean fetchIsDue;

    SimulatedEngine(Agenda agenda, SimulatedGroup group, SimulatedProcess process, GroupMember member) {
        this.agenda = agenda;
        this.group = group;
        this.process = process;
        this.member = member;
        memberId = "member-" + agenda.steps() + "-" + member.clientId() + "-" + agenda.dice.nextLong();
        thread = agenda.serialExecutor();
        commits = agenda.serialExecutor();
        storage = new FetchedBatches.Storage() {
            @Override
            public void release(int bytes) {
                wake();
            }

            @Override
            public boolean isMostlyWasted(long now) {
                return false;
            }
        };
    }

    // What the group does to it.

    @SuppressWarnings("removal")
    ConsumerGroupMetadata identity() {
        return new ConsumerGroupMetadata("group", generation, memberId, Optional.empty());
    }

    /** Under KIP-848 a member can gain and lose partitions without this. */
    void nextGeneration() {
        generation++;
    }

    void assign(SimulatedLog log) {
        TopicPartition partition = log.partition;
        owned.add(partition);
        member.onAssigned(Set.of(partition));
        OffsetAndMetadata commit = log.committed;
        PartitionFeed.Start start = commit == null
                ? new PartitionFeed.Start(new Position(log.start(), Position.NO_EPOCH), PartitionFeed.Origin.RESET)
                : new PartitionFeed.Start(
                        new Position(commit.offset(), commit.leaderEpoch().orElse(Position.NO_EPOCH)),
                        PartitionFeed.Origin.COMMITTED,
                        commit.metadata(),
                        0);
        open(partition, start);
    }

    CompletionStage<?> revoke(TopicPartition partition) {
        revoking.add(partition);
        return member.onRevoking(Set.of(partition)).thenRunAsync(() -> release(partition), thread);
    }

    CompletionStage<?> lose(TopicPartition partition) {
        release(partition);
        return member.onLost(Set.of(partition)).thenRunAsync(() -> {}, thread);
    }

    private void release(TopicPartition partition) {
        owned.remove(partition);
        revoking.remove(partition);
        PartitionFeed feed = feeds.remove(partition);
        if (feed != null) {
            feed.close();
        }
    }

    private void open(TopicPartition partition, PartitionFeed.Start start) {
        PartitionFeed feed = new PartitionFeed(partition, SimulatedLog.TOPIC_ID, start, this::wake);
        LOG.debug("{} ms: {} is read from {}", agenda.nanos() / Agenda.MILLISECOND, partition, start);
        PartitionFeed previous = feeds.put(partition, feed);
        if (previous != null) {
            previous.close();
        }
        member.onFeed(feed);
        wake();
    }

    void wake() {
        if (!fetchIsDue) {
            fetchIsDue = true;
            agenda.after(agenda.hiccup() + 200 * Agenda.MICROSECOND, () -> {
                fetchIsDue = false;
                List.copyOf(feeds.values()).forEach(this::fetch);
            });
        }
    }

    private void fetch(PartitionFeed feed) {
        SimulatedLog log = group.log(feed.partition());
        if (feed.isPaused() && agenda.oneIn(2)) {
            feed.dropQueued();
        }
        if (feed.isPaused() || revoking.contains(feed.partition()) || feed.hasData()) {
            return;
        }
        Position cursor = feed.cursor();
        if (cursor.offset() > log.endOf(cursor.epoch())) {
            Position cut = new Position(log.endOf(cursor.epoch()), cursor.epoch());
            open(feed.partition(), new PartitionFeed.Start(cut, PartitionFeed.Origin.TRUNCATION));
        } else if (cursor.offset() < log.start() || cursor.offset() > log.end()) {
            open(
                    feed.partition(),
                    new PartitionFeed.Start(new Position(log.start(), Position.NO_EPOCH), PartitionFeed.Origin.RESET));
        } else {
            feed.updateLogBounds(log.start(), log.end(), log.end());
            for (int left = 2; left > 0 && log.batchAt(feed.cursor().offset()) != null; left--) {
                SimulatedLog.Batch batch = log.batchAt(feed.cursor().offset());
                feed.append(
                        new FetchedBatches(ByteBuffer.wrap(batch.bytes()), feed.cursor(), List.of(), storage),
                        new Position(batch.end(), batch.epoch()));
            }
            member.onFetched();
        }
    }

    // What dispatch asks of it.

    @Override
    public CompletableFuture<Void> subscribe(Subscription subscription) {
        return CompletableFuture.runAsync(() -> group.join(this), thread);
    }

    @Override
    public CompletableFuture<Void> seek(TopicPartition partition, Position position, long token) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        // Now and then a seek takes long enough for others to be sent behind it.
        thread.holdUp(agenda.oneIn(3) ? agenda.dice.nextLong(80 * Agenda.MILLISECOND) : 0);
        thread.execute(() -> {
            if (owned.contains(partition)) {
                group.moved(this, partition, position);
                open(partition, new PartitionFeed.Start(position, PartitionFeed.Origin.SEEK, "", 0, token));
                done.complete(null);
            } else {
                done.completeExceptionally(new IllegalStateException("No current assignment"));
            }
        });
        return done;
    }

    @Override
    public CompletableFuture<Void> commitFeeds(Map<PartitionFeed, OffsetAndMetadata> offsets, Duration timeout) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        commits.execute(() -> {
            if (offsets.values().stream().anyMatch(commit -> commit.metadata().length() > group.metadataChars())) {
                done.completeExceptionally(new OffsetMetadataTooLarge());
            } else if (group.refusesCommits()) {
                group.excuseRepeats();
                done.completeExceptionally(new TimeoutException());
            } else {
                offsets.forEach((feed, commit) -> {
                    if (feed.isOpen()) {
                        group.commit(feed.partition(), commit);
                    }
                });
                done.complete(null);
            }
        });
        return done;
    }

    @Override
    public CompletableFuture<Map<TopicPartition, OffsetAndTimestamp>> listOffsets(
            Map<TopicPartition, Long> timestamps, Duration timeout) {
        Map<TopicPartition, OffsetAndTimestamp> found = new HashMap<>();
        timestamps.forEach((partition, which) -> {
            SimulatedLog log = group.log(partition);
            found.put(partition, new OffsetAndTimestamp(which == EARLIEST ? log.start() : log.end(), 0));
        });
        return CompletableFuture.supplyAsync(() -> found, commits);
    }

    @Override
    public CompletableFuture<Map<String, String>> topicSettings(String topic, List<String> names, Duration timeout) {
        return CompletableFuture.completedFuture(Map.of("retention.ms", "604800000"));
    }

    @Override
    public CompletableFuture<Ownership> ownership(List<PartitionFeed> asked) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Set<PartitionFeed> open =
                            asked.stream().filter(PartitionFeed::isOpen).collect(Collectors.toSet());
                    open.forEach(feed -> group.beginTransaction(feed.partition()));
                    return new Ownership(identity(), open);
                },
                thread);
    }

    @Override
    public CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> committed(
            Set<TopicPartition> partitions, Duration timeout) {
        return CompletableFuture.supplyAsync(
                () -> partitions.stream()
                        .filter(partition -> group.log(partition).committed != null)
                        .collect(Collectors.toMap(partition -> partition, partition -> group.log(partition).committed)),
                commits);
    }

    @Override
    public EngineStatus status() {
        return STATUS;
    }

    @Override
    public CompletableFuture<Void> close(Duration timeout, GroupMembershipOperation membership) {
        return CompletableFuture.runAsync(() -> {}, thread)
                .thenRunAsync(
                        () -> {
                            List.copyOf(owned).forEach(this::release);
                            group.leave(this);
                        },
                        commits);
    }

    // Dispatch does not use the rest.

    @Override
    public CompletableFuture<Void> seekToTime(TopicPartition partition, long timestamp) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> commit(
            Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout, boolean retry) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Map<String, List<PartitionInfo>>> describeTopics(Set<String> topics, Duration timeout) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void loadPositions(Set<TopicPartition> partitions) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void requestRebalance(String reason) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void polled() {
        throw new UnsupportedOperationException();
    }
}
