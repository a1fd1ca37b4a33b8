package io.penstock.internal.dispatch.offsets;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of {@link Marks}, version 1, as docs/commit-metadata.md describes it. Every later release must read
 * it.
 *
 * <p>The distances between holes are Rice-coded. The size then has a bound that depends only on the number of holes and
 * the span, and that never grows when a hole is filled. So a dispatcher that asks {@link #fits} before it starts a record
 * can always store everything, in whatever order its records finish.
 */
public final class CommitMetadata {

    /** The broker's default for {@code offset.metadata.max.bytes}. */
    public static final int DEFAULT_MAX_CHARS = 4096;

    private static final String PREFIX = "~penstock1:";
    private static final int HEADER_BYTES = 16 + Long.BYTES + Long.BYTES + Integer.BYTES + Integer.BYTES + 1;
    private static final int CHECKSUM_BYTES = Integer.BYTES;
    private static final int MAX_SHIFT = 62;

    private CommitMetadata() {}

    /** Whether any choice of up to so many holes, within so many offsets, can be stored. */
    public static boolean fits(long holes, long span, int maxChars) {
        long bytes = (maxChars - PREFIX.length()) * 3L / 4 - HEADER_BYTES - CHECKSUM_BYTES;
        return bits(holes, span, shift(holes, span)) <= bytes * Byte.SIZE;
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

    static String encode(Marks all, Uuid topicId, int maxChars) {
        Marks marks = fittingPart(all, maxChars);
        if (marks.isEmpty()) {
            return "";
        }
        int shift = shift(marks.holes.length, marks.end - marks.base);
        byte[] gaps = writeGaps(marks, shift);
        ByteBuffer bytes = ByteBuffer.allocate(HEADER_BYTES + gaps.length + CHECKSUM_BYTES)
                .putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putLong(marks.base)
                .putLong(marks.end)
                .putInt(marks.epoch)
                .putInt(marks.holes.length)
                .put((byte) shift)
                .put(gaps);
        bytes.putInt(checksum(bytes.array()));
        return PREFIX + Base64.getEncoder().withoutPadding().encodeToString(bytes.array());
    }

    private static Marks fittingPart(Marks marks, int maxChars) {
        if (fits(marks.holes.length, marks.end - marks.base, maxChars)) {
            return marks;
        }
        long end = marks.base;
        for (int kept = 0; kept < marks.holes.length && fits(kept, marks.holes[kept] - marks.base, maxChars); kept++) {
            end = marks.holes[kept];
        }
        return marks.below(end);
    }

    private static byte[] writeGaps(Marks marks, int shift) {
        BitSet bits = new BitSet();
        int at = 0;
        long next = marks.base;
        for (long hole : marks.holes) {
            long gap = hole - next;
            at += (int) (gap >>> shift);
            bits.set(at++);
            for (int bit = 0; bit < shift; bit++) {
                bits.set(at++, ((gap >>> bit) & 1) != 0);
            }
            next = hole + 1;
        }
        return Arrays.copyOf(bits.toByteArray(), (at + Byte.SIZE - 1) / Byte.SIZE);
    }

    /** Null if the text is foreign, damaged, or meant for another topic or offset. */
    public static @Nullable Marks decode(String text, Uuid topicId, long committedOffset) {
        if (!text.startsWith(PREFIX)) {
            return null;
        }
        byte[] raw;
        try {
            raw = Base64.getDecoder().decode(text.substring(PREFIX.length()));
        } catch (IllegalArgumentException notBase64) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.wrap(raw);
        if (raw.length < HEADER_BYTES + CHECKSUM_BYTES
                || bytes.getInt(raw.length - CHECKSUM_BYTES) != checksum(raw)
                || !new Uuid(bytes.getLong(), bytes.getLong()).equals(topicId)
                || bytes.getLong() != committedOffset) {
            return null;
        }
        return readMarks(bytes.limit(raw.length - CHECKSUM_BYTES), committedOffset);
    }

    private static @Nullable Marks readMarks(ByteBuffer bytes, long base) {
        long end = bytes.getLong();
        int epoch = bytes.getInt();
        int count = bytes.getInt();
        int shift = bytes.get();
        if (end < base || shift < 0 || shift > MAX_SHIFT || count < 0 || count > bytes.remaining() * Byte.SIZE) {
            return null;
        }
        BitSet bits = BitSet.valueOf(bytes);
        long[] holes = new long[count];
        int at = 0;
        long next = base;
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
        return new Marks(base, end, epoch, holes);
    }

    private static int checksum(byte[] raw) {
        CRC32C crc = new CRC32C();
        crc.update(raw, 0, raw.length - CHECKSUM_BYTES);
        return (int) crc.getValue();
    }
}
