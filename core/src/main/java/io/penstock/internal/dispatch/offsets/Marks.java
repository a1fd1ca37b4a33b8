package io.penstock.internal.dispatch.offsets;

import java.util.Arrays;

/** Work done above a committed offset: every record from {@link #base} up to {@link #end} is finished, but the holes. */
public final class Marks {

    final long base;
    final long end;

    /** The leader epoch of the highest finished record. */
    final int epoch;

    /** In rising order. */
    final long[] holes;

    Marks(long base, long end, int epoch, long[] holes) {
        this.base = base;
        this.end = end;
        this.epoch = epoch;
        this.holes = holes;
    }

    /** The part that says nothing about this offset and those above. */
    public Marks below(long offset) {
        long cut = Math.max(base, Math.min(end, offset));
        return new Marks(base, cut, epoch, Arrays.copyOf(holes, holesBelow(cut)));
    }

    public long end() {
        return end;
    }

    public boolean isFinished(long offset) {
        return offset >= base && offset < end && Arrays.binarySearch(holes, offset) < 0;
    }

    boolean isEmpty() {
        return end - base == holes.length;
    }

    int holesBelow(long offset) {
        int at = Arrays.binarySearch(holes, offset);
        return at >= 0 ? at : -at - 1;
    }
}
