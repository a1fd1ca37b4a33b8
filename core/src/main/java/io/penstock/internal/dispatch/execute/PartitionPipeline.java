package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.queue.MemoryBudget;
import io.penstock.internal.dispatch.queue.MemoryRelief;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueueLoader;
import io.penstock.internal.dispatch.queue.QueueSettings;
import io.penstock.internal.dispatch.queue.RecordChunk;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.subscription.PartitionFeed;
import org.jspecify.annotations.Nullable;

/** One partition's queue together with what fills it, and since when it has been kept from going on. */
final class PartitionPipeline {

    private final PartitionQueue queue;
    private final MemoryRelief relief;
    private final QueueLoader loader;
    private final FeedReader reader;
    private final PartitionOwner owner;
    private final long endOffset;
    private final long createdAt;

    private long lastReadAt;
    private long activityAtLastTick;
    private long starvingSince = Clock.NEVER;
    private long turnCameNearerAt;
    private long crowdedSince = Clock.NEVER;

    /** Reading stops at {@code endOffset}. */
    PartitionPipeline(
            String listenerId,
            PartitionFeed feed,
            @Nullable Marks marks,
            long endOffset,
            PartitionOwner owner,
            MemoryBudget budget,
            Outbox outbox,
            QueueSettings settings) {
        this.owner = owner;
        this.endOffset = endOffset;
        queue = new PartitionQueue(feed.partition(), feed.start().position(), marks, budget, outbox, settings);
        relief = new MemoryRelief(queue, budget);
        loader = new QueueLoader(queue, relief, budget, settings.ordering());
        reader = new FeedReader(listenerId, feed, owner::readFrom);
        createdAt = settings.clock().nanos();
    }

    PartitionQueue queue() {
        return queue;
    }

    MemoryRelief relief() {
        return relief;
    }

    QueueLoader loader() {
        return loader;
    }

    FeedReader reader() {
        return reader;
    }

    long lastReadAt() {
        return lastReadAt;
    }

    long createdAt() {
        return createdAt;
    }

    /**
     * Points the feed at what the queue needs next, and returns whether it has bytes for that. It may still lack the room.
     *
     * @param readAhead how many unrouted records are enough
     */
    boolean prepareToRead(int readAhead, Clock clock) {
        if (!reader.isAvailable() || queue.isRetired()) {
            return false;
        }
        long abandoned = reader.followReset();
        if (abandoned >= queue.frontier()) {
            expire(abandoned, reader.position());
        } else if (abandoned >= 0) {
            // The consumer was not behind, so auto.offset.reset=latest must not skip what the log still has.
            reader.setLookingUp(true);
            owner.findLogStart(abandoned);
            return false;
        }
        long wanted = loader.nextRead(readAhead, reader.endOffset(), clock);
        if (wanted == QueueLoader.NOTHING || wanted >= endOffset) {
            return false;
        }
        PartitionFeed feed = reader.feed();
        if (!reader.leadsTo(wanted)) {
            if (mayFetch()) {
                reader.seek(loader.positionOf(wanted));
            }
            return false;
        }
        if (feed.isPaused() && mayFetch()) {
            feed.setPaused(false);
        }
        return feed.hasData();
    }

    /** Answers {@link PartitionOwner#findLogStart}. */
    void logStartsAt(long abandoned, long logStart) {
        reader.setLookingUp(false);
        if (!queue.isRetired()) {
            expire(abandoned, Math.min(logStart, queue.frontier()));
        }
    }

    private void expire(long from, long to) {
        if (to > from) {
            owner.expired(to - from);
            loader.expireBelow(to);
        }
    }

    /** One that is within its share fetches even without room, which shows whether it is starving or has nothing to read. */
    private boolean mayFetch() {
        return queue.isWithinShare() || queue.hasRoom();
    }

    /** Whether the thread that decodes could do something for it, if it has room. */
    boolean needsAttention(int readAhead) {
        PartitionFeed feed = reader.feed();
        return reader.isAvailable()
                && (feed.hasData() || feed.isPaused() || loader.needsEarlierRecords())
                && loader.wantsRecords(readAhead);
    }

    /** Takes the chunk over, and returns how many of its records were new. */
    int admit(RecordChunk chunk, long now) {
        lastReadAt = now;
        long from = reader.position();
        reader.decodedThrough(chunk.block().next());
        if (!queue.isRetired() && loader.showsACut(chunk)) {
            queue.retire();
            owner.logWasCut(loader.positionOf(from));
        }
        return loader.admit(chunk, from, endOffset, now);
    }

    /** Whether a new record has been read, or any finished since the last call. */
    boolean takeMoved() {
        long before = activityAtLastTick;
        activityAtLastTick = queue.frontier() + queue.finishedRecords();
        return activityAtLastTick != before;
    }

    /** Since when it has had nothing to run because other partitions hold all the memory, or {@link Clock#NEVER}. */
    long starvingSince() {
        return starvingSince;
    }

    void setStarvingSince(long time) {
        starvingSince = time;
    }

    /** Since when it has been starving without its turn coming any nearer, or {@link Clock#NEVER}. */
    long starvedInVainSince() {
        return starvingSince == Clock.NEVER ? Clock.NEVER : Math.max(starvingSince, turnCameNearerAt);
    }

    void turnCameNearer(long time) {
        turnCameNearerAt = time;
    }

    /** Since when its own unfinished records have kept its other keys from being read or run, or {@link Clock#NEVER}. */
    long crowdedSince() {
        return crowdedSince;
    }

    void setCrowdedSince(long time) {
        crowdedSince = time;
    }
}
