package io.penstock.internal.subscription;

import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.TopicPartition;

/** Hears what happens to a consumer's partitions. Called on the engine thread, so it must not block. */
public interface PartitionListener {

    /**
     * These partitions are newly owned; a feed follows for each once its position is known. Called at the end of every
     * rebalance, even if nothing was added, and for partitions assigned by hand.
     */
    void onAssigned(Set<TopicPartition> added);

    /**
     * The group wants these partitions back. Their feeds fetch no more but stay open, and commits for them are accepted,
     * until the returned stage completes. Heartbeats go on meanwhile.
     */
    CompletionStage<?> onRevoking(Set<TopicPartition> partitions);

    /**
     * These partitions may already have another owner, and their feeds are closed. The engine rejoins only when the
     * returned stage, and that of any revocation still under way, has completed.
     */
    CompletionStage<?> onLost(Set<TopicPartition> partitions);

    /** A partition has a new position. Its previous feed, if any, is closed. The new one is not paused. */
    void onFeed(PartitionFeed feed);

    /** A fetch response added bytes to some feeds, or moved their end offsets. */
    void onFetched();
}
