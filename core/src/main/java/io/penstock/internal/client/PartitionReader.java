package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One assigned partition as the application sees it: the position lies after the last record returned, wherever
 * fetching has got to. Owned by the caller's thread; metrics read {@link #lag} and {@link #lead} from any.
 */
final class PartitionReader {

    static final long UNKNOWN = -1;

    private final TopicPartition partition;
    private final EngineInbox inbox;

    private volatile @Nullable PartitionFeed feed;
    private volatile long offset = UNKNOWN;
    private volatile long lookedUpEnd = UNKNOWN;
    private int epoch = Position.NO_EPOCH;
    private CompletableFuture<?> endLookup = CompletableFuture.completedFuture(null);
    private boolean paused;
    private boolean subscribed = true;

    /** A seek that the engine has not been told of. Like KafkaConsumer's, it takes effect when a position is needed. */
    private @Nullable Function<Engine, CompletableFuture<Void>> seek;

    /** The decoded block, which is kept only until its records from {@link #next} up to {@link #end} have been returned. */
    private @Nullable RecordBlock block;

    private int next;
    private int end;
    private Position afterBlock = new Position(UNKNOWN, Position.NO_EPOCH);

    PartitionReader(TopicPartition partition, EngineInbox inbox) {
        this.partition = partition;
        this.inbox = inbox;
    }

    TopicPartition partition() {
        return partition;
    }

    boolean isPaused() {
        return paused;
    }

    void setPaused(boolean pause) {
        paused = pause;
        PartitionFeed current = feed;
        if (current != null) {
            current.setPaused(pause);
        }
    }

    /** False from when its topic leaves the subscription until the group takes it away. */
    void setSubscribed(boolean isSubscribed) {
        subscribed = isSubscribed;
    }

    void seek(Position position) {
        restart(position, engine -> engine.seek(partition, position));
    }

    void seekToTime(long timestamp) {
        restart(new Position(UNKNOWN, Position.NO_EPOCH), engine -> engine.seekToTime(partition, timestamp));
    }

    private void restart(Position position, Function<Engine, CompletableFuture<Void>> request) {
        PartitionFeed old = feed;
        if (old != null) {
            old.setPaused(true);
            lookedUpEnd = Math.max(lookedUpEnd, old.endOffset());
        }
        feed = null;
        block = null;
        seek = request;
        moveTo(position);
    }

    /** Sends the seek that is waiting, or returns null if there is none. The reader must not be used again before the future is complete. */
    @Nullable
    CompletableFuture<Void> sendSeek(Engine engine) {
        var request = seek;
        seek = null;
        return request == null ? null : request.apply(engine);
    }

    /** Whether {@link #offset} is valid. It is not while the engine is finding or resetting the position. */
    boolean hasPosition() {
        return openFeed() != null || (offset != UNKNOWN && (seek != null || feed == null));
    }

    long offset() {
        return offset;
    }

    OffsetAndMetadata toCommit() {
        return new OffsetAndMetadata(offset, epoch < 0 ? Optional.empty() : Optional.of(epoch), "");
    }

    /** The feed to read now, if there is anything to return. */
    @Nullable
    PartitionFeed readableFeed() {
        PartitionFeed current = openFeed();
        return current != null && !paused && subscribed && (block != null || current.hasData()) ? current : null;
    }

    /** Whether the engine has closed the partition's feed and has not opened another. */
    boolean isCutOff() {
        return feed != null && openFeed() == null;
    }

    boolean hasUnreturnedRecords() {
        PartitionFeed current = feed;
        return block != null || (current != null && current.hasData());
    }

    private @Nullable PartitionFeed openFeed() {
        PartitionFeed current = feed;
        if (current != null && current.isOpen()) {
            return current;
        }
        PartitionFeed successor = seek == null ? inbox.takeFeed(partition) : null;
        if (successor == null || !successor.isOpen()) {
            return null;
        }
        adopt(successor);
        return successor;
    }

    /**
     * Switches to a new feed. After a reset or a truncation, the decoded records that have not been returned yet may still
     * be due, because the engine's position was already past them.
     */
    private void adopt(PartitionFeed successor) {
        feed = successor;
        successor.setPaused(paused);
        PartitionFeed.Origin origin = successor.start().origin();
        afterBlock = successor.start().position();
        if (origin != PartitionFeed.Origin.SEEK) {
            lookedUpEnd = UNKNOWN;
        }
        if (block != null && origin == PartitionFeed.Origin.TRUNCATION) {
            while (end > next && block.offset(end - 1) >= afterBlock.offset()) {
                end--;
            }
        } else if (origin != PartitionFeed.Origin.RESET) {
            end = next;
        }
        if (block == null || next == end) {
            block = null;
            moveTo(afterBlock);
        }
    }

    @Nullable
    RecordBlock block() {
        return block;
    }

    void hold(RecordBlock decoded) {
        block = decoded;
        next = 0;
        end = decoded.count();
        afterBlock = decoded.next();
    }

    /** The index of the block's first record that has not been returned. */
    int next() {
        return next;
    }

    int remaining() {
        return end - next;
    }

    /**
     * Moves the position past so many of the held block's records. As in KafkaConsumer, it passes markers and gaps behind
     * the last record only when more is asked for, which is a further call with none.
     */
    void returned(RecordBlock held, int count) {
        next += count;
        if (count > 0) {
            offset = held.offset(next - 1) + 1;
            epoch = held.leaderEpoch();
        }
        if (next == end && (count == 0 || offset == afterBlock.offset())) {
            block = null;
            moveTo(afterBlock);
        }
    }

    private void moveTo(Position position) {
        offset = position.offset();
        epoch = position.epoch();
    }

    /** Any thread may report an end that it has asked the leader for. */
    void endIsAt(long endOffset) {
        lookedUpEnd = endOffset;
    }

    /** Starts the look-up, unless one is under way. */
    void askForEnd(Supplier<CompletableFuture<Map<TopicPartition, OffsetAndTimestamp>>> lookup) {
        if (endLookup.isDone()) {
            endLookup = lookup.get().thenAccept(found -> found.values().forEach(bound -> endIsAt(bound.offset())));
        }
    }

    /** How far the position is behind the end of the log, or {@link #UNKNOWN}. */
    long lag() {
        PartitionFeed current = feed;
        return distance(offset, Math.max(lookedUpEnd, current == null ? UNKNOWN : current.endOffset()));
    }

    /** How far retention is from overtaking the position, or {@link #UNKNOWN}. */
    long lead() {
        PartitionFeed current = feed;
        return distance(current == null ? UNKNOWN : current.logStartOffset(), offset);
    }

    private static long distance(long from, long to) {
        return from < 0 || to < 0 ? UNKNOWN : Math.max(0, to - from);
    }
}
