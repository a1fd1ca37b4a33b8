package io.penstock.internal.dispatch.progress;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Stores rising offsets as Rice-coded gaps. The size then has a bound that depends only on the number of holes and the
 * span, and that never grows when a hole is filled.
 */
final class HoleCode {

    private static final int MAX_SHIFT = 62;

    private HoleCode() {}

    /** The most bytes that so many holes take, wherever they lie within so many offsets. */
    static long bound(long holes, long span) {
        return (bits(holes, span, shift(holes, span)) + Byte.SIZE - 1) / Byte.SIZE;
    }

    private static long bits(long holes, long span, int shift) {
        return holes == 0 ? 0 : holes * (shift + 1) + ((span - holes) >>> shift);
    }

    private static int shift(long holes, long span) {
        int shift = 0;
        while (shift < MAX_SHIFT && bits(holes, span, shift + 1) < bits(holes, span, shift)) {
            shift++;
        }
        return shift;
    }

    /** Writes the count, the Rice parameter and the gaps. The first gap counts from the origin. */
    static void write(ByteBuffer out, long[] holes, long origin, long end) {
        int shift = shift(holes.length, end - origin);
        BitSet bits = new BitSet();
        int at = 0;
        long next = origin;
        for (long hole : holes) {
            long gap = hole - next;
            at += (int) (gap >>> shift);
            bits.set(at++);
            for (int bit = 0; bit < shift; bit++) {
                bits.set(at++, ((gap >>> bit) & 1) != 0);
            }
            next = hole + 1;
        }
        out.putInt(holes.length)
                .put((byte) shift)
                .put(Arrays.copyOf(bits.toByteArray(), (at + Byte.SIZE - 1) / Byte.SIZE));
    }

    /** Null unless the bytes describe holes from the origin up to the end. */
    static long @Nullable [] read(ByteBuffer in, long origin, long end) {
        int count = in.getInt();
        int shift = in.get();
        if (end < origin || shift < 0 || shift > MAX_SHIFT || count < 0 || count > in.remaining() * Byte.SIZE) {
            return null;
        }
        BitSet bits = BitSet.valueOf(in);
        long[] holes = new long[count];
        int at = 0;
        long next = origin;
        for (int i = 0; i < count; i++) {
            int stop = bits.nextSetBit(at);
            if (stop < 0 || stop - at > (end - next) >>> shift) {
                return null;
            }
            long gap = (long) (stop - at) << shift;
            at = stop + 1;
            for (int bit = 0; bit < shift; bit++) {
                gap |= bits.get(at++) ? 1L << bit : 0;
            }
            if (gap >= end - next) {
                return null;
            }
            holes[i] = next + gap;
            next = holes[i] + 1;
        }
        return holes;
    }
}
