package io.penstock.internal.group;

import io.penstock.internal.metadata.ClusterView;
import io.penstock.internal.subscription.PartitionFeed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.jspecify.annotations.Nullable;

/** One caller's commit, until each of its partitions is stored or it has failed. Owned by the engine thread. */
public final class PendingCommit {

    /**
     * One partition's part.
     *
     * @param topicId the topic that the offset belongs to, or zero if unknown
     * @param feed the feed whose records it covers, if the entry is to be dropped once that has closed
     */
    public record Entry(
            OffsetAndMetadata offset,
            Uuid topicId,
            @Nullable PartitionFeed feed) {}

    private final Map<TopicPartition, Entry> open;
    private final boolean retries;
    private final CompletableFuture<Void> result;
    private @Nullable KafkaException failure;
    private int lossesAtStart;
    private int unknownTopicAnswers;

    public PendingCommit(Map<TopicPartition, Entry> entries, boolean retries, CompletableFuture<Void> result) {
        this.open = new HashMap<>(entries);
        this.retries = retries;
        this.result = result;
    }

    /** A commit that stores nothing, and so completes when those before it have. */
    static PendingCommit barrier() {
        return new PendingCommit(Map.of(), false, new CompletableFuture<>());
    }

    CompletableFuture<Void> result() {
        return result;
    }

    /** The entries that have been neither stored nor refused. */
    Map<TopicPartition, Entry> open() {
        return open;
    }

    boolean retries() {
        return retries;
    }

    /** Notes how often the member had lost its partitions, since a commit must not outlive the next loss. */
    void startedAfter(int losses) {
        lossesAtStart = losses;
    }

    int lossesAtStart() {
        return lossesAtStart;
    }

    int countUnknownTopic() {
        return ++unknownTopicAnswers;
    }

    void dropStale(ClusterView view) {
        open.values()
                .removeIf(entry -> result.isDone()
                        || (entry.feed() != null && !entry.feed().isOpen()));
        Map.copyOf(open).forEach((partition, entry) -> {
            Uuid current = view.topicId(partition.topic());
            boolean replaced = !current.equals(Uuid.ZERO_UUID) && !current.equals(entry.topicId());
            if (!entry.topicId().equals(Uuid.ZERO_UUID) && (replaced || view.isAbsent(partition.topic()))) {
                fail(
                        partition,
                        new UnknownTopicIdException(
                                "The offset for " + partition + " was not committed: its topic was deleted"));
            }
        });
    }

    void fail(TopicPartition partition, KafkaException error) {
        open.remove(partition);
        failure = failure == null ? error : failure;
    }

    void fail(KafkaException error) {
        List.copyOf(open.keySet()).forEach(partition -> fail(partition, error));
    }

    void finish() {
        if (failure == null) {
            result.complete(null);
        } else {
            result.completeExceptionally(failure);
        }
    }
}
