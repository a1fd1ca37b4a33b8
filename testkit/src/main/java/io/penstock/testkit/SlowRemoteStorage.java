package io.penstock.testkit;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentId;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;

/**
 * A broker's plug-in for tiered storage, which keeps segments in the broker's heap. Each read of a segment takes as many
 * milliseconds as the number that ends its topic's name. Safe for any thread.
 */
public final class SlowRemoteStorage implements RemoteStorageManager {

    private record Segment(ByteBuffer log, Map<IndexType, byte[]> indexes) {}

    private final Map<RemoteLogSegmentId, Segment> segments = new ConcurrentHashMap<>();

    @Override
    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
            RemoteLogSegmentMetadata metadata, LogSegmentData data) {
        Map<IndexType, byte[]> indexes = new EnumMap<>(IndexType.class);
        indexes.put(IndexType.OFFSET, read(data.offsetIndex()));
        indexes.put(IndexType.TIMESTAMP, read(data.timeIndex()));
        indexes.put(IndexType.PRODUCER_SNAPSHOT, read(data.producerSnapshotIndex()));
        indexes.put(IndexType.LEADER_EPOCH, Utils.toArray(data.leaderEpochIndex()));
        data.transactionIndex().ifPresent(file -> indexes.put(IndexType.TRANSACTION, read(file)));
        segments.put(metadata.remoteLogSegmentId(), new Segment(ByteBuffer.wrap(read(data.logSegment())), indexes));
        return Optional.empty();
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start) throws RemoteStorageException {
        return fetchLogSegment(metadata, start, metadata.segmentSizeInBytes() - 1);
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start, int last)
            throws RemoteStorageException {
        try {
            Thread.sleep(Long.parseLong(metadata.topicIdPartition().topic().replaceFirst(".*\\D", "")));
        } catch (InterruptedException e) {
            throw new RemoteStorageException("The broker has given up on the read", e);
        }
        return new ByteArrayInputStream(segment(metadata).log().array(), start, last - start + 1);
    }

    @Override
    public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type) throws RemoteStorageException {
        byte[] index = segment(metadata).indexes().get(type);
        if (index == null) {
            throw new RemoteResourceNotFoundException("The segment has no " + type + " index");
        }
        return new ByteArrayInputStream(index);
    }

    @Override
    public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata) {
        segments.remove(metadata.remoteLogSegmentId());
    }

    @Override
    public void configure(Map<String, ?> settings) {
        // It has no settings.
    }

    @Override
    public void close() {
        segments.clear();
    }

    private Segment segment(RemoteLogSegmentMetadata metadata) {
        return Objects.requireNonNull(segments.get(metadata.remoteLogSegmentId()));
    }

    private static byte[] read(Path file) {
        return Blocking.call(() -> Files.readAllBytes(file));
    }
}
