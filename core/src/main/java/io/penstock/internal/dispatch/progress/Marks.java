package io.penstock.internal.dispatch.progress;

import java.util.Arrays;
import java.util.List;

/**
 * What is known above a committed offset. A record of a parked key is finished if it lies below that key's offset. Any
 * other record is finished if it lies below {@code end} and is no hole.
 *
 * @param base the committed offset
 * @param epoch the highest leader epoch among the records that this speaks of
 * @param holes in rising order
 * @param parkedRecords about how many records wait behind the parked keys
 * @param outOfTurn records that an operator gave up before an earlier one of their key was finished. They are finished
 *     even if their key is parked below them
 */
@SuppressWarnings("ArrayRecordComponent") // There may be 24,000 holes, ten times a second. Nobody changes them.
public record Marks(
        long base,
        long end,
        int epoch,
        long[] holes,
        List<ParkedKey> parkedKeys,
        long parkedRecords,
        List<Retry> retries,
        List<Long> outOfTurn) {

    /**
     * A key whose records stay in the log while it is stuck.
     *
     * @param offset every record of the key from here on is unfinished
     */
    public record ParkedKey(long hash, long offset) {}

    /**
     * A record that has failed.
     *
     * @param dueMillis when its next attempt may start, in milliseconds since 1970
     */
    public record Retry(long offset, int attempts, long dueMillis) {}

    /** Marks that have only holes, as version 1 of the metadata stores them. */
    public Marks(long base, long end, int epoch, long[] holes) {
        this(base, end, epoch, holes, List.of(), 0, List.of(), List.of());
    }

    /** The part that says nothing about this offset and those above. */
    public Marks below(long offset) {
        long cut = Math.max(base, Math.min(end, offset));
        int kept = Arrays.binarySearch(holes, cut);
        return new Marks(
                base,
                cut,
                epoch,
                Arrays.copyOf(holes, kept >= 0 ? kept : -kept - 1),
                parkedKeys.stream().filter(key -> key.offset() < offset).toList(),
                parkedRecords,
                retries.stream().filter(retry -> retry.offset() < offset).toList(),
                outOfTurn.stream().filter(finished -> finished < offset).toList());
    }

    Marks withRetries(List<Retry> others) {
        return new Marks(base, end, epoch, holes, parkedKeys, parkedRecords, others, outOfTurn);
    }

    public boolean isFinished(long offset, long keyHash) {
        for (ParkedKey key : parkedKeys) {
            if (key.hash() == keyHash) {
                return offset < key.offset() || outOfTurn.contains(offset);
            }
        }
        return offset < end && Arrays.binarySearch(holes, offset) < 0;
    }

    boolean hasOnlyHoles() {
        return parkedKeys.isEmpty() && retries.isEmpty() && outOfTurn.isEmpty();
    }

    /** Whether the committed offset alone says as much. */
    boolean isEmpty() {
        return end - base == holes.length && hasOnlyHoles();
    }

    /** The lowest hole, or the end if there is none. */
    long firstHole() {
        return holes.length == 0 ? end : holes[0];
    }
}
