package io.penstock.internal.dispatch.progress;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one partition whose records stay in the log. Each has a cursor, like a consumer of its own: its records
 * below the cursor are finished or in memory, and those from the cursor on are passed over until the key has room for
 * them. Guarded by its owner's lock.
 */
public final class ParkedKeys {

    /** So many, with their attempts, leave room in the commit metadata for thousands of records under way. */
    public static final int LIMIT = 100;

    private final Map<Long, Key> keys = new LinkedHashMap<>();
    /** About how many of their records have been read and are not in memory. */
    private long passedOver;

    private static final class Key {

        private final OffsetSet loaded = new OffsetSet();
        private long cursor;
        /** Whether the records being registered follow its cursor without a gap, and have all been taken. */
        private boolean taking;
        /** Whether its next record is not due, so that reading it would only take memory. */
        private boolean resting;

        private long firstUnfinished() {
            return Math.min(loaded.first(), cursor);
        }
    }

    ParkedKeys(@Nullable Marks inherited) {
        if (inherited != null) {
            inherited.parkedKeys().forEach(key -> add(key.hash(), new long[0], key.offset()));
            passedOver = inherited.parkedRecords();
        }
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }

    public int size() {
        return keys.size();
    }

    public boolean contains(long hash) {
        return !keys.isEmpty() && keys.containsKey(hash);
    }

    /** A copy, in the order in which they were parked. */
    public List<Long> hashes() {
        return List.copyOf(keys.keySet());
    }

    /** Where reading must go on for this key. */
    public long cursor(long hash) {
        return key(hash).cursor;
    }

    public long firstUnfinished(long hash) {
        return key(hash).firstUnfinished();
    }

    /** Whether the key is parked, has at most so many records in memory, and may have more below this offset. */
    public boolean needsRecords(long hash, int atMost, long below) {
        Key key = keys.get(hash);
        return key != null && !key.resting && key.cursor < below && key.loaded.size() <= atMost;
    }

    /** {@link Long#MAX_VALUE} if no key is parked. */
    public long lowestCursor() {
        long lowest = Long.MAX_VALUE;
        for (Key key : keys.values()) {
            lowest = Math.min(lowest, key.cursor);
        }
        return lowest;
    }

    long highestCursor() {
        return keys.values().stream().mapToLong(key -> key.cursor).max().orElse(-1);
    }

    long firstUnfinished() {
        long lowest = Long.MAX_VALUE;
        for (Key key : keys.values()) {
            lowest = Math.min(lowest, key.firstUnfinished());
        }
        return lowest;
    }

    /** In memory or not. */
    long unfinishedRecords() {
        long count = Math.max(0, passedOver);
        for (Key key : keys.values()) {
            count += key.loaded.size();
        }
        return count;
    }

    void add(long hash, long[] loaded, long cursor) {
        Key key = new Key();
        key.cursor = cursor;
        Arrays.stream(loaded).forEach(key.loaded::add);
        keys.put(hash, key);
    }

    long[] loaded(long hash) {
        return key(hash).loaded.below(Long.MAX_VALUE);
    }

    void remove(long hash) {
        keys.remove(hash);
        if (keys.isEmpty()) {
            passedOver = 0;
        }
    }

    /** The records from this offset on are about to be offered. */
    void beginStretch(long from) {
        for (Key key : keys.values()) {
            key.taking = !key.resting && from <= key.cursor;
        }
    }

    /**
     * Returns whether the key takes this unfinished record, which must not lie below its cursor.
     *
     * @param counted whether the record is among those that have been passed over
     * @param window how many records a key may have in memory
     */
    boolean offer(long hash, long offset, boolean counted, int window) {
        Key key = key(hash);
        passedOver += counted ? 0 : 1;
        if (key.taking) {
            key.taking = key.loaded.size() < window;
            key.cursor = key.taking ? offset + 1 : offset;
        }
        if (key.taking) {
            key.loaded.add(offset);
            passedOver--;
        }
        return key.taking;
    }

    void endStretch(long end) {
        for (Key key : keys.values()) {
            if (key.taking) {
                key.cursor = Math.max(key.cursor, end);
            }
        }
    }

    /** Returns whether the key had that record in memory. */
    boolean finish(long hash, long offset) {
        Key key = keys.get(hash);
        return key != null && key.loaded.remove(offset);
    }

    /** The parked key that has this record in memory, or {@link KeyHash#NO_KEY}. */
    long holderOf(long offset) {
        for (Map.Entry<Long, Key> entry : keys.entrySet()) {
            if (entry.getValue().loaded.contains(offset)) {
                return entry.getKey();
            }
        }
        return KeyHash.NO_KEY;
    }

    long firstLoaded() {
        long lowest = OffsetSet.NONE;
        for (Key key : keys.values()) {
            lowest = Math.min(lowest, key.loaded.first());
        }
        return lowest;
    }

    long loadedThrough(long offset) {
        return keys.values().stream()
                .mapToLong(key -> key.loaded.countThrough(offset))
                .sum();
    }

    /** The record leaves memory, as all later ones of its key must. Returns false if its key is not parked. */
    boolean unload(long hash, long offset, boolean rest) {
        if (!finish(hash, offset)) {
            return false;
        }
        Key key = key(hash);
        key.cursor = Math.min(key.cursor, offset);
        key.resting |= rest;
        passedOver++;
        return true;
    }

    /** Returns false if the key is not parked. */
    boolean wake(long hash) {
        Key key = keys.get(hash);
        if (key != null) {
            key.resting = false;
        }
        return key != null;
    }

    /** Compaction and retention remove records that were counted, which shows once every key has caught up. */
    void correctCount(long frontier) {
        if (passedOver != 0 && lowestCursor() >= frontier) {
            passedOver = 0;
        }
    }

    void expireBelow(long offset) {
        keys.values().forEach(key -> key.cursor = Math.max(key.cursor, offset));
    }

    List<Marks.ParkedKey> snapshot() {
        List<Marks.ParkedKey> snapshot = new ArrayList<>(keys.size());
        keys.forEach((hash, key) -> snapshot.add(new Marks.ParkedKey(hash, key.firstUnfinished())));
        return snapshot;
    }

    private Key key(long hash) {
        return requireNonNull(keys.get(hash));
    }
}
