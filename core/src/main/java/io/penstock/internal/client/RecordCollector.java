package io.penstock.internal.client;

import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.record.BatchDecoder;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.subscription.PartitionFeed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Gathers one poll's records from the partitions in turn, without asking the engine. Owned by the caller's thread. */
final class RecordCollector<K, V> implements AutoCloseable {

    /**
     * A partition's turn ends after about this much, and only between blocks, so that however many partitions there are,
     * one block is in use.
     */
    private static final int TURN_BYTES = 256 * 1024;

    private static final int MAX_PRESIZED_RECORDS = 1024;

    private final AssignedPartitions assignment;
    private final RecordFactory<K, V> factory;
    private final FetchMetrics metrics;
    private final BatchDecoder decoder;
    private final int maxRecords;

    private @Nullable RecordBlock spare;
    private int turn;
    private long turnBytes;

    // These hold the result of the poll that is under way.
    private Map<TopicPartition, List<ConsumerRecord<K, V>>> records = new HashMap<>();
    private Map<TopicPartition, OffsetAndMetadata> nextOffsets = new HashMap<>();
    private int room;

    RecordCollector(
            AssignedPartitions assignment, RecordFactory<K, V> factory, FetchMetrics metrics, ConsumerConfig config) {
        this.assignment = assignment;
        this.factory = factory;
        this.metrics = metrics;
        this.decoder = new BatchDecoder(config.getBoolean(ConsumerConfig.CHECK_CRCS_CONFIG));
        this.maxRecords = config.getInt(ConsumerConfig.MAX_POLL_RECORDS_CONFIG);
    }

    /** Returns null if no position has moved. Markers and aborted records move it, so the result may be empty. */
    @Nullable
    ConsumerRecords<K, V> collect() {
        room = maxRecords;
        try {
            visitReaders();
        } catch (RuntimeException | Error e) {
            // The positions have already passed the records collected so far, so those must be returned. The next
            // poll starts at the failure and throws it.
            if (nextOffsets.isEmpty()) {
                throw e;
            }
        }
        if (nextOffsets.isEmpty()) {
            if (spare != null) {
                spare.clear();
            }
            return null;
        }
        ConsumerRecords<K, V> result = new ConsumerRecords<>(records, nextOffsets);
        records = new HashMap<>();
        nextOffsets = new HashMap<>();
        return result;
    }

    private void visitReaders() {
        List<PartitionReader> readers = assignment.readers();
        for (int left = readers.size(); left > 0 && room > 0; left--) {
            if (turn >= readers.size()) {
                turn = 0;
            }
            PartitionReader reader = readers.get(turn);
            PartitionFeed feed = reader.readableFeed();
            if (feed == null || !read(reader, feed)) {
                turn++;
                turnBytes = 0;
            }
        }
    }

    /** Returns whether the partition's turn goes on in the next poll. */
    private boolean read(PartitionReader reader, PartitionFeed feed) {
        long offsetBefore = reader.offset();
        ArrayList<ConsumerRecord<K, V>> taken = new ArrayList<>();
        long bytes = 0;
        try {
            while (room > 0) {
                RecordBlock block = reader.block();
                boolean moved = reader.offset() != offsetBefore;
                // A turn never ends without progress, or the poll would sleep on bytes that have already come.
                if (block == null && (!moved || turnBytes < TURN_BYTES)) {
                    block = decode(reader, feed, moved);
                }
                if (block == null) {
                    return false;
                }
                if (taken.isEmpty()) {
                    taken.ensureCapacity(Math.min(room, feed.hasData() ? MAX_PRESIZED_RECORDS : reader.remaining()));
                }
                bytes += take(reader, block, taken);
            }
            return reader.block() != null || turnBytes < TURN_BYTES;
        } finally {
            if (!taken.isEmpty()) {
                records.put(reader.partition(), taken);
                metrics.consumed(reader.partition().topic(), taken.size(), bytes);
            }
            if (reader.offset() != offsetBefore) {
                nextOffsets.put(reader.partition(), reader.toCommit());
            }
        }
    }

    private @Nullable RecordBlock decode(PartitionReader reader, PartitionFeed feed, boolean moved) {
        if (!feed.hasData()) {
            return null;
        }
        RecordBlock block = spare == null ? new RecordBlock() : spare;
        spare = block;
        try {
            if (!decoder.read(feed, block)) {
                return null;
            }
        } catch (BadBatchException e) {
            if (!moved && nextOffsets.isEmpty()) {
                // This poll throws the failure. The batch is fetched again, since it may have been damaged in transit.
                feed.refetch();
            }
            throw e;
        }
        spare = null;
        reader.hold(block);
        // A block with no records still took time, and a long run of aborted ones must not keep the turn.
        turnBytes += block.count() == 0 ? TURN_BYTES / 8 : bytesOf(block, 0, block.count());
        return block;
    }

    /** Returns the size of the records that it added. */
    private int take(PartitionReader reader, RecordBlock block, List<ConsumerRecord<K, V>> taken) {
        int from = reader.next();
        int to = from + Math.min(room, reader.remaining());
        int i = from;
        try {
            while (i < to) {
                taken.add(factory.create(block, i));
                i++;
            }
        } finally {
            room -= i - from;
            reader.returned(block, i - from);
        }
        if (reader.block() == null) {
            spare = block;
        }
        return bytesOf(block, from, to);
    }

    private static int bytesOf(RecordBlock block, int from, int to) {
        return from == to
                ? 0
                : block.valueStart(to - 1) + Math.max(0, block.valueLength(to - 1)) - block.keyStart(from);
    }

    @Override
    public void close() {
        spare = null;
        decoder.close();
    }
}
