package io.penstock.internal.client;

import io.penstock.internal.engine.EngineListener;
import io.penstock.internal.subscription.PartitionFeed;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What the engine thread has left for the caller's thread. */
final class EngineInbox implements EngineListener {

    enum Change {
        ASSIGNED,
        REVOKED,
        LOST
    }

    /**
     * A step of a rebalance, which the engine waits on until {@code handled} completes.
     *
     * @param announcement tells the assignor of a new assignment
     */
    record Event(
            Change change,
            Set<TopicPartition> partitions,
            @Nullable Runnable announcement,
            CompletableFuture<Void> handled) {}

    /** The engine repeats an error for as long as it lasts, so one that is dropped is not missed. */
    private static final int MAX_ERRORS = 64;

    private final WakeableWait waiter;
    private final AssignorCalls assignorCalls;
    private final Queue<Event> events = new ConcurrentLinkedQueue<>();
    private final Map<TopicPartition, PartitionFeed> feeds = new ConcurrentHashMap<>();
    private final Queue<KafkaException> errors = new ConcurrentLinkedQueue<>();
    private volatile @Nullable KafkaException death;

    EngineInbox(WakeableWait waiter) {
        this.waiter = waiter;
        this.assignorCalls = new AssignorCalls(waiter);
    }

    @Override
    public AssignorCalls assignorRunner() {
        return assignorCalls;
    }

    @Override
    public void onAssigned(Set<TopicPartition> added) {
        post(Change.ASSIGNED, added);
    }

    @Override
    public CompletionStage<?> onRevoking(Set<TopicPartition> partitions) {
        return post(Change.REVOKED, partitions);
    }

    @Override
    public CompletionStage<?> onLost(Set<TopicPartition> partitions) {
        return post(Change.LOST, partitions);
    }

    @Override
    public void onFeed(PartitionFeed feed) {
        feeds.put(feed.partition(), feed);
        waiter.signal();
    }

    @Override
    public void onFetched() {
        waiter.signal();
    }

    @Override
    public void onError(KafkaException error) {
        boolean known = errors.stream().anyMatch(other -> other.toString().equals(error.toString()));
        if (!known && errors.size() < MAX_ERRORS) {
            errors.add(error);
        }
        waiter.signal();
    }

    @Override
    public void onDeath(Throwable cause) {
        death = cause instanceof KafkaException known ? known : new KafkaException("The consumer has failed", cause);
        waiter.signal();
    }

    private CompletableFuture<Void> post(Change change, Set<TopicPartition> partitions) {
        Event event =
                new Event(change, Set.copyOf(partitions), assignorCalls.takeAnnouncement(), new CompletableFuture<>());
        events.add(event);
        waiter.signal();
        return event.handled();
    }

    @Nullable
    Event nextEvent() {
        return events.poll();
    }

    boolean hasLoss() {
        return death != null || events.stream().anyMatch(event -> event.change() == Change.LOST);
    }

    /** Each feed is handed out once, and only the latest of a partition. */
    @Nullable
    PartitionFeed takeFeed(TopicPartition partition) {
        return feeds.remove(partition);
    }

    void throwIfDead() {
        KafkaException fatal = death;
        if (fatal != null) {
            throw fatal;
        }
    }

    /** Throws the engine's death, or else removes and throws the oldest error that meets the condition. */
    void throwError(Predicate<KafkaException> which) {
        throwIfDead();
        if (errors.isEmpty()) {
            return;
        }
        KafkaException error = errors.stream().filter(which).findFirst().orElse(null);
        if (error != null) {
            errors.remove(error);
            throw error;
        }
    }

    void dropErrors(Predicate<KafkaException> which) {
        if (!errors.isEmpty()) {
            errors.removeIf(which);
        }
    }

    void dropClosedFeeds() {
        feeds.values().removeIf(feed -> !feed.isOpen());
    }

    void dropEvents() {
        events.clear();
    }
}
