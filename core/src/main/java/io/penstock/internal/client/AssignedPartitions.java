package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Position;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The partitions that the application has been told it owns. Owned by the caller's thread. */
final class AssignedPartitions {

    private final Engine engine;
    private final EngineInbox inbox;
    private final FetchMetrics metrics;
    private final Map<TopicPartition, PartitionReader> byPartition = new LinkedHashMap<>();
    private List<PartitionReader> readers = List.of();
    private boolean seeksWaiting;

    AssignedPartitions(Engine engine, EngineInbox inbox, FetchMetrics metrics) {
        this.engine = engine;
        this.inbox = inbox;
        this.metrics = metrics;
    }

    List<PartitionReader> readers() {
        return readers;
    }

    Set<TopicPartition> partitions() {
        return new HashSet<>(byPartition.keySet());
    }

    @Nullable
    PartitionReader find(TopicPartition partition) {
        return byPartition.get(partition);
    }

    PartitionReader require(TopicPartition partition) {
        PartitionReader reader = byPartition.get(partition);
        if (reader == null) {
            throw new IllegalStateException("No current assignment for partition " + partition);
        }
        return reader;
    }

    void add(Set<TopicPartition> partitions) {
        partitions.forEach(partition -> byPartition.computeIfAbsent(partition, key -> new PartitionReader(key, inbox)));
        changed();
    }

    void remove(Set<TopicPartition> partitions) {
        partitions.forEach(byPartition::remove);
        changed();
    }

    private void changed() {
        readers = List.copyOf(byPartition.values());
        inbox.dropClosedFeeds();
        metrics.track(readers);
    }

    void seek(TopicPartition partition, Position position) {
        require(partition).seek(position);
        seeksWaiting = true;
    }

    void seekToTime(TopicPartition partition, long timestamp) {
        require(partition).seekToTime(timestamp);
        seeksWaiting = true;
    }

    /** Sends the seeks that are waiting, all in one round trip to the engine. */
    void sendSeeks() {
        if (!seeksWaiting) {
            return;
        }
        seeksWaiting = false;
        Map<TopicPartition, CompletableFuture<Void>> sent = new HashMap<>();
        for (PartitionReader reader : readers) {
            CompletableFuture<Void> future = reader.sendSeek(engine);
            if (future != null) {
                sent.put(reader.partition(), future);
            }
        }
        // A seek fails only if the partition is lost or the engine is dead, and the inbox tells of both.
        sent.values().forEach(future -> future.exceptionally(error -> null).join());
        inbox.dropErrors(error -> error instanceof InvalidOffsetException invalid
                && !Collections.disjoint(invalid.partitions(), sent.keySet()));
    }

    /** Whether the error is about a position that the application has left, or has yet to reach. */
    boolean isUntimely(KafkaException error) {
        return error instanceof InvalidOffsetException invalid
                && invalid.partitions().stream()
                        .map(byPartition::get)
                        .anyMatch(reader -> reader == null
                                || reader.hasUnreturnedRecords()
                                || (error instanceof NoOffsetForPartitionException
                                        ? reader.hasPosition()
                                        : reader.isPaused()));
    }

    /** The offset after the last record returned, for each partition that has a position. */
    Map<TopicPartition, OffsetAndMetadata> consumed() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (PartitionReader reader : readers) {
            if (reader.hasPosition()) {
                offsets.put(reader.partition(), reader.toCommit());
            }
        }
        return offsets;
    }
}
