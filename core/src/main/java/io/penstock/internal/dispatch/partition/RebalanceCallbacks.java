package io.penstock.internal.dispatch.partition;

import io.penstock.internal.support.Causes;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.SeekTarget;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls a listener's rebalance listeners, in order, on a thread of their own. */
public final class RebalanceCallbacks {

    private static final Logger LOG = LoggerFactory.getLogger(RebalanceCallbacks.class);

    private final String listenerId;
    private final List<RebalanceListener> listeners;
    private final ExecutorService thread;

    public RebalanceCallbacks(String listenerId, List<RebalanceListener> listeners, ExecutorService thread) {
        this.listenerId = listenerId;
        this.listeners = List.copyOf(listeners);
        this.thread = thread;
    }

    boolean isEmpty() {
        return listeners.isEmpty();
    }

    /** Completes with the seeks that were asked for. */
    CompletableFuture<Map<TopicPartition, SeekTarget>> assigned(Map<TopicPartition, Long> positions) {
        Map<TopicPartition, SeekTarget> targets = new ConcurrentHashMap<>();
        AtomicBoolean over = new AtomicBoolean();
        RebalanceListener.Seeks seeks = (partition, target) -> {
            if (over.get()) {
                throw new IllegalStateException("These seeks are valid only during onAssigned");
            }
            if (!positions.containsKey(partition)) {
                throw new IllegalArgumentException(
                        partition + " is not among the partitions being assigned: " + positions.keySet());
            }
            targets.put(partition, target);
        };
        return call(positions.keySet(), listener -> listener.onAssigned(listenerId, positions, seeks))
                .thenApply(ignored -> {
                    over.set(true);
                    return Map.copyOf(targets);
                });
    }

    CompletableFuture<Void> revoked(Set<TopicPartition> partitions) {
        return call(partitions, listener -> listener.onRevoked(listenerId, partitions));
    }

    CompletableFuture<Void> lost(Set<TopicPartition> partitions) {
        return call(partitions, listener -> listener.onLost(listenerId, partitions));
    }

    private CompletableFuture<Void> call(Set<TopicPartition> partitions, Consumer<RebalanceListener> callback) {
        if (listeners.isEmpty() || partitions.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return CompletableFuture.runAsync(
                () -> {
                    for (RebalanceListener listener : listeners) {
                        try {
                            callback.accept(listener);
                        } catch (Throwable e) {
                            LOG.error(
                                    "[{}] A rebalance listener failed for {}",
                                    listenerId,
                                    partitions,
                                    Causes.printable(e));
                        }
                    }
                },
                thread);
    }

    public void close() {
        thread.shutdown();
    }
}
