package io.penstock.internal.subscription;

import java.util.ArrayDeque;
import java.util.function.IntFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken run through a partition, and so its token: an assignment, a seek, a reset, a truncation and a re-created
 * topic each close the feed and open another. Work that belongs to a closed feed is stale.
 *
 * <p>This is where bytes cross threads. The engine thread adds them and one caller thread takes them; the queue is
 * guarded by this object's monitor, which nobody holds while decoding.
 */
public final class PartitionFeed {

    /** Why a feed starts where it does. */
    public enum Origin {
        /** The group's committed offset. */
        COMMITTED,
        /** The reset policy, because nothing was committed or the offset was out of range. */
        RESET,
        /** The caller asked for it. */
        SEEK,
        /** The log was cut below the previous position; it starts at the point of divergence. */
        TRUNCATION,
        /** The topic was deleted and created again. */
        NEW_TOPIC
    }

    /**
     * How a feed begins.
     *
     * @param metadata what was stored with the committed offset, or empty
     * @param skipped how many offsets retention removed before they were fetched
     * @param seekToken what the caller gave with the seek that this answers, or {@link #NO_SEEK}
     */
    public record Start(Position position, Origin origin, String metadata, long skipped, long seekToken) {

        public static final long NO_SEEK = 0;

        public Start(Position position, Origin origin, String metadata, long skipped) {
            this(position, origin, metadata, skipped, NO_SEEK);
        }

        public Start(Position position, Origin origin) {
            this(position, origin, "", 0);
        }
    }

    private final TopicPartition partition;
    private final Uuid topicId;
    private final Start start;
    private final Runnable wakeEngine;
    private final ArrayDeque<FetchedBatches> queue = new ArrayDeque<>();

    private volatile boolean open = true;
    private volatile boolean paused;
    private volatile long queuedBytes;
    private volatile long endOffset = -1;
    private volatile long highWatermark = -1;
    private volatile long logStartOffset = -1;
    private volatile Position cursor;
    private boolean taken;

    public PartitionFeed(TopicPartition partition, Uuid topicId, Start start, Runnable wakeEngine) {
        this.partition = partition;
        this.topicId = topicId;
        this.start = start;
        this.cursor = start.position();
        this.wakeEngine = wakeEngine;
    }

    public TopicPartition partition() {
        return partition;
    }

    /** {@link Uuid#ZERO_UUID} where the broker has no topic ids, or the topic has not been seen yet. */
    public Uuid topicId() {
        return topicId;
    }

    public Start start() {
        return start;
    }

    public boolean isOpen() {
        return open;
    }

    /** The last stable offset under read_committed, else the high watermark; -1 until a broker has said. */
    public long endOffset() {
        return endOffset;
    }

    /** The end of the log with its open transactions, which is what lag counts to; -1 until a broker has said. */
    public long highWatermark() {
        return highWatermark;
    }

    /** The first offset that the log still holds, or -1 until a broker has reported it. */
    public long logStartOffset() {
        return logStartOffset;
    }

    public boolean hasData() {
        return queuedBytes > 0;
    }

    public boolean isPaused() {
        return paused;
    }

    /**
     * Stops or restarts fetching. A caller pauses every feed that it will not read for a while: its queued bytes stay
     * readable, but the engine may drop them, and fetch them again later, when other partitions need the room.
     */
    public void setPaused(boolean pause) {
        if (paused != pause) {
            paused = pause;
            wakeEngine.run();
        }
    }

    /** Lends out the oldest unread bytes. Each loan ends with {@link #giveBack} before any user code runs. */
    public synchronized @Nullable FetchedBatches take() {
        FetchedBatches head = queue.pollFirst();
        taken = head != null;
        return head;
    }

    public synchronized void giveBack(FetchedBatches batches) {
        taken = false;
        if (open && batches.bytes().hasRemaining()) {
            queue.addFirst(batches);
        } else {
            discard(batches);
        }
    }

    /** Drops the unread bytes, so that they are fetched again: for a batch that may have been damaged on its way. */
    public void refetch() {
        dropQueued();
        wakeEngine.run();
    }

    // The rest is for the engine thread.

    /** Where the next fetch starts: ahead of the caller by whatever is queued. */
    public Position cursor() {
        return cursor;
    }

    public long queuedBytes() {
        return queuedBytes;
    }

    /** A negative value leaves that bound as it is. */
    public void updateLogBounds(long logStart, long end, long watermark) {
        if (logStart >= 0) {
            logStartOffset = logStart;
        }
        if (end >= 0) {
            endOffset = end;
        }
        if (watermark >= 0) {
            highWatermark = watermark;
        }
    }

    /** Queues the bytes, unless the cursor has moved since they were asked for. */
    public synchronized void append(FetchedBatches batches, Position end) {
        if (open && batches.next().offset() == cursor.offset()) {
            queue.addLast(batches);
            queuedBytes = queuedBytes + batches.size();
            cursor = end;
        } else {
            batches.release();
        }
    }

    /** Drops the unread bytes and moves the cursor back to the first of them. */
    public synchronized void dropQueued() {
        FetchedBatches first = queue.peekFirst();
        if (first != null) {
            cursor = first.next();
            for (FetchedBatches batches = queue.poll(); batches != null; batches = queue.poll()) {
                discard(batches);
            }
        }
    }

    /** Whether the caller has read everything up to the cursor. */
    public synchronized boolean isDrained() {
        return !taken && queue.isEmpty();
    }

    /** Whether the caller has read everything up to this position, and no further. */
    public synchronized boolean isDrainedAt(Position position) {
        return isDrained() && cursor.offset() == position.offset();
    }

    /** Copies queued bytes out of responses that they alone keep alive. */
    public synchronized void compact(long now, IntFunction<FetchedBatches.Storage> heap) {
        for (FetchedBatches batches : queue) {
            if (batches.storage().isMostlyWasted(now)) {
                int before = batches.size();
                batches.moveTo(heap.apply(batches.bytes().remaining()));
                queuedBytes = queuedBytes - before + batches.size();
            }
        }
    }

    public synchronized void close() {
        open = false;
        dropQueued();
    }

    private synchronized void discard(FetchedBatches batches) {
        queuedBytes = queuedBytes - batches.size();
        batches.release();
    }

    @Override
    public String toString() {
        return partition + " from " + start.position().offset();
    }
}
