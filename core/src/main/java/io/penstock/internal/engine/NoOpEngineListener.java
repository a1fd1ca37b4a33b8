package io.penstock.internal.engine;

import io.penstock.internal.subscription.PartitionFeed;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Does nothing, and gives partitions up at once. A caller that needs few of the callbacks overrides those. */
public class NoOpEngineListener implements EngineListener {

    @Override
    public void onAssigned(Set<TopicPartition> added) {}

    @Override
    public CompletionStage<?> onRevoking(Set<TopicPartition> partitions) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletionStage<?> onLost(Set<TopicPartition> partitions) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void onFeed(PartitionFeed feed) {}

    @Override
    public void onFetched() {}

    @Override
    public void onError(KafkaException error) {}

    @Override
    public void onDeath(Throwable cause) {}
}
