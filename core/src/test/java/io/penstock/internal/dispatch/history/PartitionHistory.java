package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.Marks;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;

/** What one partition's log holds in the end, and what the group did with it. */
final class PartitionHistory {

    /** Stands in place of a key where the log has an aborted record or a transaction's marker. */
    static final int NO_RECORD = -1;

    static final long NEVER = Long.MAX_VALUE;

    /** What the broker held at some time before {@code seenAt}. */
    record Commit(long seenAt, int offset, Marks marks) {

        List<Marks.ParkedKey> parkedKeys() {
            return marks == null ? List.of() : marks.parkedKeys();
        }

        /** It calls nothing finished from this offset on. */
        long reach() {
            long end = marks == null ? offset : marks.end();
            for (Marks.ParkedKey key : parkedKeys()) {
                end = Math.max(end, key.offset());
            }
            return end;
        }
    }

    private final int[] keys;
    private final List<Attempt> attempts;
    private final List<Commit> commits;
    private final Attempt[] finishes;

    /** The keys are those that Kafka's own consumer has read, by offset. */
    PartitionHistory(int[] keys, List<Attempt> attempts, List<Commit> commits) {
        this.keys = keys.clone();
        this.attempts = attempts.stream()
                .sorted(Comparator.comparingLong(Attempt::start))
                .toList();
        this.commits = commits;
        finishes = new Attempt[keys.length];
        for (Attempt attempt : attempts) {
            if (attempt.isFinal() && isRecord(attempt.offset()) && attempt.end() < finishedAt(attempt.offset())) {
                finishes[attempt.offset()] = attempt;
            }
        }
    }

    static byte[] keyBytes(int key) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(key).array();
    }

    static long hashOf(int key) {
        return KeyHash.of(keyBytes(key), 0, Integer.BYTES);
    }

    int end() {
        return keys.length;
    }

    /** Whether the offset holds a record that must be delivered. */
    boolean isRecord(int offset) {
        return offset < keys.length && keys[offset] != NO_RECORD;
    }

    int key(int offset) {
        return keys[offset];
    }

    long keyHash(int offset) {
        return hashOf(keys[offset]);
    }

    /** In the order in which they began. */
    List<Attempt> attempts() {
        return attempts;
    }

    /** Oldest first. */
    List<Commit> commits() {
        return commits;
    }

    /** The attempt that finished the record first, or null. */
    Attempt finish(int offset) {
        return finishes[offset];
    }

    /** An offset without a record has always been finished. */
    long finishedAt(int offset) {
        if (!isRecord(offset)) {
            return Long.MIN_VALUE;
        }
        return finishes[offset] == null ? NEVER : finishes[offset].end();
    }

    /** For each offset up to the end, when all records below it were finished. */
    long[] allBelowFinishedAt() {
        long[] times = new long[keys.length + 1];
        times[0] = Long.MIN_VALUE;
        for (int offset = 0; offset < keys.length; offset++) {
            times[offset + 1] = Math.max(times[offset], finishedAt(offset));
        }
        return times;
    }
}
