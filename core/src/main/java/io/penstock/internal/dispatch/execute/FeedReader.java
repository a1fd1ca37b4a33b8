package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.support.GrowingDelay;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where one queue's bytes come from: its feed, the feeds that continue it, and a corrupt batch in the way. */
final class FeedReader {

    private static final Logger LOG = LoggerFactory.getLogger(FeedReader.class);
    private static final GrowingDelay REFETCH = GrowingDelay.doubling(Duration.ofMillis(250), Duration.ofSeconds(32));
    private static final long NONE = -1;

    private final String listenerId;
    private final Consumer<Position> seeks;
    private volatile PartitionFeed feed;

    /** The offset that the next decoding starts from. */
    private long position;
    /** Where a reset has taken the feed. The position follows once what came before has been admitted. */
    private long resetTo = NONE;

    private boolean decoding;
    private boolean seeking;
    private boolean lookingUp;

    // A feed that has not been fetched yet does not know the ends of the log.
    private long earlierEnd = NONE;
    private long earlierHighWatermark = NONE;
    private long earlierStart = NONE;

    private @Nullable BadBatchException corruption;
    private long corruptSince = Clock.NEVER;
    private long refetchAt = Clock.NEVER;
    private int refetches;

    /** The consumer moves the partition without blocking, and answers through {@link #continueAt}. */
    FeedReader(String listenerId, PartitionFeed feed, Consumer<Position> seeks) {
        this.listenerId = listenerId;
        this.feed = feed;
        this.seeks = seeks;
        position = feed.start().position().offset();
    }

    /** Safe without the lock. */
    PartitionFeed feed() {
        return feed;
    }

    long position() {
        return position;
    }

    /** How far the log can be read, or -1. */
    long endOffset() {
        return feed.endOffset() < 0 ? earlierEnd : feed.endOffset();
    }

    long highWatermark() {
        return feed.highWatermark() < 0 ? earlierHighWatermark : feed.highWatermark();
    }

    long logStartOffset() {
        return feed.logStartOffset() < 0 ? earlierStart : feed.logStartOffset();
    }

    boolean isAvailable() {
        return !decoding && !seeking && !lookingUp && refetchAt == Clock.NEVER;
    }

    /** Whether reading on leads to this offset without a new fetch being wasted. */
    boolean leadsTo(long offset) {
        return offset == position
                || (offset > position && offset <= feed.cursor().offset());
    }

    void seek(Position target) {
        seeking = true;
        feed.setPaused(true);
        seeks.accept(target);
    }

    /** Goes on with the feed that answers {@link #seek}. */
    void continueAt(PartitionFeed next) {
        replace(next);
        position = next.start().position().offset();
        resetTo = NONE;
        seeking = false;
    }

    /** Goes on with a feed that starts further on, because retention has removed what lay between. */
    void skipTo(PartitionFeed next) {
        replace(next);
        resetTo = next.start().position().offset();
    }

    private void replace(PartitionFeed next) {
        earlierEnd = endOffset();
        earlierHighWatermark = highWatermark();
        earlierStart = logStartOffset();
        feed = next;
    }

    /** Returns where reading was before a reset, or -1 if there has been none. The reader must be available. */
    long followReset() {
        if (resetTo == NONE) {
            return NONE;
        }
        long before = position;
        position = resetTo;
        resetTo = NONE;
        readWell();
        return before;
    }

    /** Keeps it from being read while the start of the log is looked up. */
    void setLookingUp(boolean isLookingUp) {
        lookingUp = isLookingUp;
    }

    /** One thread reads the feed now, without the lock. */
    void beginDecoding() {
        decoding = true;
    }

    void decodedNothing() {
        decoding = false;
    }

    void decodedThrough(Position next) {
        decoding = false;
        position = next.offset();
        readWell();
    }

    private void readWell() {
        corruption = null;
        corruptSince = Clock.NEVER;
        refetches = 0;
    }

    void decodedBadly(BadBatchException error, long now) {
        if (corruption == null) {
            corruptSince = now;
            LOG.error("[{}] {} waits at a batch that cannot be read", listenerId, feed.partition(), error);
        }
        decoding = false;
        corruption = error;
        refetchAt = now + REFETCH.after(++refetches).toNanos();
        feed.setPaused(true);
    }

    /** For every tick: has a corrupt batch fetched again, since it may have been damaged on its way. */
    void refetchIfDue(long now) {
        if (now >= refetchAt) {
            refetchAt = Clock.NEVER;
            feed.refetch();
        }
    }

    @Nullable
    BadBatchException corruption() {
        return corruption;
    }

    long corruptSince() {
        return corruptSince;
    }
}
