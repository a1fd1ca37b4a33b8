package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where a claim's bytes come from: its feed, the feeds that continue it, and a corrupt batch in the way. */
final class Source {

    private static final Logger LOG = LoggerFactory.getLogger(Source.class);
    private static final long FIRST_REFETCH_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int REFETCH_DOUBLINGS = 7;

    private final Claim claim;
    private volatile PartitionFeed feed;

    /** Where a reset has taken the feed; the tracker follows once the poller has admitted what came before. */
    private @Nullable Position jump;

    private @Nullable Position rewindTo;
    private @Nullable BadBatchException corruption;
    private long corruptSince;
    private long earlierEnd = -1;
    private int refetches;
    private boolean backingOff;

    Source(Claim claim, PartitionFeed feed) {
        this.claim = claim;
        this.feed = feed;
    }

    PartitionFeed feed() {
        return feed;
    }

    /** A feed that has not been fetched yet does not know the end. */
    long endOffset() {
        return feed.highWatermark() < 0 ? earlierEnd : feed.highWatermark();
    }

    boolean isReadable() {
        return !backingOff && rewindTo == null;
    }

    boolean isRewinding() {
        return rewindTo != null;
    }

    /** Has dropped records fetched again. Sent under the lock, so it reaches the engine before any hand-over ends. */
    void rewind(Position position) {
        rewindTo = position;
        jump = null;
        claim.intake.seek(claim.partition(), position).exceptionally(notOwned -> {
            claim.scheduler.context.control.execute(() -> claim.scheduler.locked(() -> {
                if (rewindTo == position) {
                    // The partition has been lost, and the claim must read nothing more.
                    rewindTo = null;
                    backingOff = true;
                    claim.noteIfIdle();
                }
            }));
            return null;
        });
    }

    boolean continueWith(PartitionFeed next) {
        Position start = next.start().position();
        if (start == rewindTo) {
            rewindTo = null;
            next.setPaused(true);
        } else if (next.start().origin() == PartitionFeed.Origin.RESET
                && rewindTo == null
                && start.offset() >= feed.cursor().offset()) {
            jump = start;
        } else {
            return false;
        }
        earlierEnd = endOffset();
        feed = next;
        claim.changed();
        claim.noteIfIdle();
        claim.intake.bell.ring();
        return true;
    }

    /** For the poller, between two chunks. */
    void followJump() {
        if (jump != null) {
            claim.tracker.advance(jump);
            jump = null;
            corruption = null;
            claim.changed();
        }
    }

    void readWell() {
        corruption = null;
        refetches = 0;
    }

    void readBadly(BadBatchException error) {
        ListenerContext context = claim.scheduler.context;
        if (corruption == null) {
            corruptSince = System.nanoTime();
            LOG.error("[{}] {} waits at a batch that cannot be read", context.settings.id(), claim.partition(), error);
        }
        corruption = error;
        backingOff = true;
        feed.setPaused(true);
        claim.scheduler.watch.start();
        context.control.after(
                FIRST_REFETCH_NANOS << Math.min(refetches++, REFETCH_DOUBLINGS),
                () -> claim.scheduler.locked(() -> {
                    feed.refetch();
                    backingOff = false;
                    claim.intake.bell.ring();
                }));
    }

    @Nullable
    BadBatchException corruption() {
        return corruption;
    }

    long corruptSince() {
        return corruptSince;
    }
}
