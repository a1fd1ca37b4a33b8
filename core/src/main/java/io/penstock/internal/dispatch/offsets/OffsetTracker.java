package io.penstock.internal.dispatch.offsets;

import io.penstock.internal.subscription.Position;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One partition's unfinished records. It knows records, not integers: an offset that was never opened, because compaction
 * or a transaction left a gap, holds nothing back. Guarded by its owner's lock.
 */
public final class OffsetTracker {

    private final OpenOffsets open = new OpenOffsets();

    /** The first offset seen of each leader epoch. */
    private final TreeMap<Long, Integer> epochs = new TreeMap<>();

    private Position decoded;
    private long highestFinished = -1;

    /** The previous owner's marks, until decoding has passed them. */
    private @Nullable Marks inherited;

    public OffsetTracker(Position start, @Nullable Marks inherited) {
        this.decoded = start;
        this.inherited = inherited;
    }

    /** Announces that the records from this offset on have this leader epoch. */
    public void beginRecords(long offset, int epoch) {
        if (epochs.isEmpty() || epochs.lastEntry().getValue() != epoch) {
            epochs.put(offset, epoch);
        }
        // A later epoch below the highest mark means that the log was cut, and these are other records.
        if (inherited != null && epoch > inherited.epoch) {
            inherited = inherited.below(offset);
        }
    }

    /** Registers the next record. Returns false if the previous owner has finished it. */
    public boolean open(long offset) {
        if (inherited != null && inherited.isFinished(offset)) {
            highestFinished = Math.max(highestFinished, offset);
            return false;
        }
        open.add(offset);
        return true;
    }

    /** Every record below this position has been registered. */
    public void advance(Position position) {
        decoded = position;
        if (inherited != null && position.offset() >= inherited.end) {
            inherited = null;
        }
    }

    /** Forgets the records from this offset on, which must all be unfinished. They will be registered again. */
    public Position rewind(long offset) {
        decoded = new Position(offset, epochOf(offset));
        open.removeFrom(offset);
        epochs.tailMap(offset, false).clear();
        return decoded;
    }

    public void finish(long offset) {
        open.remove(offset);
        highestFinished = Math.max(highestFinished, offset);
    }

    /** Returns whether any record was still open. */
    public boolean finishThrough(long offset) {
        int before = open.size();
        while (open.size() > 0 && open.first() <= offset) {
            finish(open.first());
        }
        return open.size() < before;
    }

    public boolean isOpen(long offset) {
        return open.contains(offset);
    }

    public int openCount() {
        return open.size();
    }

    public long openThrough(long offset) {
        return open.below(offset + 1).count();
    }

    public long decodedOffset() {
        return decoded.offset();
    }

    public long highestFinished() {
        return highestFinished;
    }

    /** The lowest unfinished offset or, if there is none, the decoded position. */
    public long finishedOffset() {
        return open.size() == 0 ? decoded.offset() : open.first();
    }

    /**
     * Whether a commit can store all marks however the open records up to this one finish.
     *
     * @param openAbove how many open records lie above it
     */
    public boolean mayRunThrough(long offset, int openAbove, int maxChars) {
        // Filling a hole only makes the marks smaller.
        return offset <= highestFinished
                || (inherited != null && offset < inherited.end)
                || CommitMetadata.fits(open.size() - openAbove, offset + 1 - finishedOffset(), maxChars);
    }

    public Progress progress() {
        long base = finishedOffset();
        // The record's own epoch is safe where that of the record before is not: a marker between them may be newer.
        Position position = open.size() == 0 ? decoded : new Position(base, epochOf(base));
        Long current = epochs.floorKey(base);
        if (current != null) {
            epochs.headMap(current).clear();
        }
        if (inherited != null) {
            LongStream ahead =
                    Arrays.stream(inherited.holes, inherited.holesBelow(decoded.offset()), inherited.holes.length);
            long[] holes = LongStream.concat(open.below(inherited.end), ahead).toArray();
            return new Progress(position, new Marks(base, inherited.end, inherited.epoch, holes));
        }
        if (highestFinished < base) {
            return new Progress(position, null);
        }
        long[] holes = open.below(highestFinished).toArray();
        return new Progress(position, new Marks(base, highestFinished + 1, epochOf(highestFinished), holes));
    }

    private int epochOf(long offset) {
        Map.Entry<Long, Integer> entry = epochs.floorEntry(offset);
        return entry == null ? Position.NO_EPOCH : entry.getValue();
    }
}
