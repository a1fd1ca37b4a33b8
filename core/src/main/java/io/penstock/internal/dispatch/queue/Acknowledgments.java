package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.internal.dispatch.time.Clock;

/**
 * One partition's acknowledgments where each covers all earlier records. A delivered record keeps only its offset
 * unfinished, so a listener may acknowledge as rarely as it likes without filling the buffer.
 */
public final class Acknowledgments {

    private final OffsetTracker tracker;
    private long deliveredThrough = -1;
    private long acknowledgedThrough = -1;
    private long missingSince = Clock.NEVER;

    Acknowledgments(OffsetTracker tracker) {
        this.tracker = tracker;
    }

    void delivered(long offset) {
        deliveredThrough = offset;
    }

    void acknowledged(long offset) {
        acknowledgedThrough = Math.max(acknowledgedThrough, offset);
    }

    /** A call that has acknowledged and not yet returned is covered only when it has, since it may still fail. */
    void apply(Clock clock) {
        if (deliveredThrough < 0) {
            return;
        }
        boolean moved = tracker.finishThrough(Math.min(acknowledgedThrough, deliveredThrough));
        if (tracker.finishedOffset() > deliveredThrough) {
            missingSince = Clock.NEVER;
        } else if (moved || !areMissing()) {
            missingSince = clock.nanos();
        }
    }

    public boolean areMissing() {
        return missingSince != Clock.NEVER;
    }

    /** When the oldest missing one became the oldest, or {@link Clock#NEVER}. */
    public long missingSince() {
        return missingSince;
    }

    public long missingCount() {
        return tracker.unfinishedThrough(deliveredThrough);
    }

    /** Whether this record has been delivered and is not acknowledged. */
    public boolean isMissing(long offset) {
        return offset <= deliveredThrough && tracker.isUnfinished(offset);
    }
}
