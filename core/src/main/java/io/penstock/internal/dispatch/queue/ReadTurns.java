package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.internal.dispatch.progress.ParkedKeys;
import io.penstock.internal.dispatch.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Shares a partition's one feed between its parked keys, whose records lie further back in the log, and all other keys.
 * When both have something to read they take turns, so that a key with a long way to catch up holds nobody back.
 */
final class ReadTurns {

    /** There is nothing to read. */
    static final long NOTHING = -1;

    /** Long enough that the seek at each change costs little. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Stands for the records without a key that are due after a rest outside memory, which take turns like a parked key. */
    private static final long WOKEN = Long.MIN_VALUE;

    private final OffsetTracker tracker;
    private final ParkedKeys parked;
    private final MemoryRelief relief;
    /** The parked key whose turn it is, or {@link KeyHash#NO_KEY} for the other keys. */
    private long serving = KeyHash.NO_KEY;

    private int nextKey;
    /** A turn lasts from its first read, so that it achieves something however slow the broker is. */
    private long firstReadAt = Clock.NEVER;

    ReadTurns(OffsetTracker tracker, MemoryRelief relief) {
        this.relief = relief;
        this.tracker = tracker;
        parked = tracker.parked();
    }

    void read(long now) {
        firstReadAt = Math.min(firstReadAt, now);
    }

    /** Whether anything but the ordinary keys may want the feed. */
    boolean areNeeded() {
        return !parked.isEmpty() || tracker.firstWoken() != Long.MAX_VALUE;
    }

    /** Whether some parked key has used half of what it may have in memory, and has more further back in the log. */
    boolean anyKeyNeedsRecords() {
        return lowestInNeed() != KeyHash.NO_KEY;
    }

    /**
     * Where to read now.
     *
     * @param othersWant whether the keys that are not parked have a use for more records
     * @param logEnd as far as is known, or negative
     */
    long next(boolean othersWant, long logEnd, Clock clock) {
        long wanted = tracker.nextWanted();
        if (areNeeded()) {
            boolean othersCanRead = othersWant && (logEnd < 0 || wanted < logEnd);
            boolean over = clock.nanos() - TURN_NANOS >= firstReadAt;
            if (serving == KeyHash.NO_KEY) {
                if (over || !othersCanRead) {
                    beginTurn(nextInNeed());
                }
            } else if (over) {
                beginTurn(othersCanRead ? KeyHash.NO_KEY : nextInNeed());
            } else if (!needsRecords(serving, relief.window() - 1)) {
                // The keys further on are served along the way.
                long other = lowestInNeed();
                firstReadAt = other == KeyHash.NO_KEY ? Clock.NEVER : firstReadAt;
                serving = other;
            }
        }
        if (serving != KeyHash.NO_KEY && needsRecords(serving, relief.window() - 1)) {
            return cursor(serving);
        }
        serving = KeyHash.NO_KEY;
        return othersWant ? wanted : NOTHING;
    }

    private void beginTurn(long key) {
        if (key != KeyHash.NO_KEY || serving != KeyHash.NO_KEY) {
            firstReadAt = Clock.NEVER;
        }
        serving = key;
    }

    private boolean isInNeed(long key) {
        return needsRecords(key, relief.refillLevel());
    }

    private boolean needsRecords(long key, int inMemoryAtMost) {
        // Whatever lies above the ordinary keys' next record is read along with theirs.
        long below = tracker.nextWanted();
        return key == WOKEN ? tracker.firstWoken() < below : parked.needsRecords(key, inMemoryAtMost, below);
    }

    private long cursor(long key) {
        return key == WOKEN ? tracker.firstWoken() : parked.cursor(key);
    }

    private List<Long> keys() {
        List<Long> keys = new ArrayList<>(parked.hashes());
        keys.add(WOKEN);
        return keys;
    }

    /** Each turn begins with another key, so that one which never catches up cannot starve the rest. */
    private long nextInNeed() {
        List<Long> keys = keys();
        for (int left = keys.size(); left > 0; left--) {
            nextKey = (nextKey + 1) % keys.size();
            if (isInNeed(keys.get(nextKey))) {
                return keys.get(nextKey);
            }
        }
        return KeyHash.NO_KEY;
    }

    private long lowestInNeed() {
        long lowest = KeyHash.NO_KEY;
        for (long key : keys()) {
            if (isInNeed(key) && (lowest == KeyHash.NO_KEY || cursor(key) < cursor(lowest))) {
                lowest = key;
            }
        }
        return lowest;
    }
}
