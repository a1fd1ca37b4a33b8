package io.penstock.internal.engine;

import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.subscription.SubscriptionState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka consumer, run by a thread of its own. Any thread may call these methods: each sends a message, and messages
 * are handled in order. Futures complete on the engine thread, and fail with the exception KafkaConsumer would throw
 * (Kafka's {@code TimeoutException} when the time is up). No future is left pending when the engine ends.
 */
public interface Engine {

    /** Timestamps with a special meaning for {@link #listOffsets} and {@link #seekToTime}. */
    long EARLIEST = SubscriptionState.EARLIEST;

    long LATEST = SubscriptionState.LATEST;

    /**
     * Replaces the subscription; completes without waiting for any broker. Partitions of the group that are no longer
     * wanted stop fetching at once and are revoked as usual. {@link Subscription#NONE} closes all feeds and leaves the
     * group with no callback, so the caller finishes and commits its work first.
     */
    CompletableFuture<Void> subscribe(Subscription subscription);

    /** When this completes, the old feed is closed and {@code onFeed} has been called with the new one. */
    default CompletableFuture<Void> seek(TopicPartition partition, Position position) {
        return seek(partition, position, PartitionFeed.Start.NO_SEEK);
    }

    /** As the other {@code seek}. The new feed's start has the token, which tells the caller which seek it answers. */
    CompletableFuture<Void> seek(TopicPartition partition, Position position, long token);

    /**
     * When this completes the old feed is closed; the new one follows once the leader has answered. A time after the
     * last record means the end.
     */
    CompletableFuture<Void> seekToTime(TopicPartition partition, long timestamp);

    /**
     * Commits any partitions, as KafkaConsumer does. Commits go out in order, one request at a time, and wait only
     * between the end of a join and the new assignment, when the coordinator takes none.
     *
     * @param retry whether to repeat after retriable errors until the time is up, or fail with {@code
     *     RetriableCommitFailedException}
     */
    CompletableFuture<Void> commit(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout, boolean retry);

    /**
     * Commits the progress of feeds. An entry whose feed has closed by the time it would be sent is left out. Retries until the
     * time is up, also across a rebalance.
     */
    CompletableFuture<Void> commitFeeds(Map<PartitionFeed, OffsetAndMetadata> offsets, Duration timeout);

    /** Partitions with no committed offset are absent from the result. */
    CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> committed(
            Set<TopicPartition> partitions, Duration timeout);

    /** Partitions with no match are absent. For the two ends, the result's timestamp is 0. */
    CompletableFuture<Map<TopicPartition, OffsetAndTimestamp>> listOffsets(
            Map<TopicPartition, Long> timestamps, Duration timeout);

    /** Asks a broker about the named topics, or all of them for null. Unknown topics are absent. */
    CompletableFuture<Map<String, List<PartitionInfo>>> describeTopics(@Nullable Set<String> topics, Duration timeout);

    /** Asks a broker once for these settings of the topic. The result is empty if it refuses. */
    CompletableFuture<Map<String, String>> topicSettings(String topic, List<String> names, Duration timeout);

    /**
     * Who the member is, and which of these feeds are open, at one moment. It fails unless the member has a generation
     * in which it may commit.
     */
    CompletableFuture<Ownership> ownership(List<PartitionFeed> feeds);

    /** A member's identity in its group, and feeds of partitions that it owns under that identity. */
    record Ownership(ConsumerGroupMetadata member, Set<PartitionFeed> feeds) {}

    /**
     * For {@link EngineConfig.Caller#POLLING}: lets the committed offsets of partitions that the group has assigned be
     * read. They wait for this, because the application's callback may commit the offsets that it wants to start from.
     */
    void loadPositions(Set<TopicPartition> partitions);

    /** Makes a classic member join again. */
    void requestRebalance(String reason);

    /**
     * For {@link EngineConfig.Caller#POLLING}: a sign of life, cheap enough for every poll. Such a consumer joins only
     * after the first one, and leaves when there has been none for {@code max.poll.interval.ms}.
     */
    void polled();

    /**
     * A hint that the caller is making its last commits before {@link #close}. If the group's leader is slow to assign, a
     * classic member then starts the rebalance over, since only that lets the commits through.
     */
    default void expectClose() {}

    /** Reads the status without a message to the engine's thread, so it answers even after that has ended. */
    EngineStatus status();

    /**
     * Sends the commits that are waiting, leaves the group with no callback, and ends the thread. Commits that are
     * not through shortly before the time is up fail, so that the leave still goes out. The future completes normally.
     */
    CompletableFuture<Void> close(Duration timeout, GroupMembershipOperation membership);

    /** The part of a close's time that commits may take. The rest, a second at most, is kept for the leave. */
    static Duration timeForCommits(Duration closeTimeout) {
        return closeTimeout.minusMillis(Math.min(1_000, closeTimeout.toMillis() / 2));
    }
}
