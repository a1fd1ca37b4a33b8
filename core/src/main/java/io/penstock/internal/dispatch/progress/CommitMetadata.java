package io.penstock.internal.dispatch.progress;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of {@link Marks}, as docs/commit-metadata.md describes it. Every later release must read both versions.
 * Marks that have only holes are written as version 1, which is shorter and which every member of a group can read.
 */
public final class CommitMetadata {

    /** The broker's default for {@code offset.metadata.max.bytes}. */
    public static final int DEFAULT_MAX_CHARS = 4096;

    private static final String VERSION_1 = "~penstock1:";
    private static final String VERSION_2 = "~penstock2:";

    private static final int WIDE_BYTES = 6;
    private static final int ATTEMPTS_BYTES = 3;
    private static final int CHECKSUM_BYTES = Integer.BYTES;
    /** The topic id, base, end, epoch, count of holes, shift and checksum. */
    private static final int COMMON_BYTES = 16 + 2 * Long.BYTES + 2 * Integer.BYTES + 1 + CHECKSUM_BYTES;
    /** The first hole, the count of parked records, and the lengths of the three lists. */
    private static final int VERSION_2_BYTES = 2 * WIDE_BYTES + 3;

    private static final int RETRY_BYTES = WIDE_BYTES + ATTEMPTS_BYTES + WIDE_BYTES;
    private static final int PARKED_KEY_BYTES = Long.BYTES + RETRY_BYTES;
    /** The length of a list is stored in one byte. */
    private static final int MAX_ENTRIES = 255;

    private CommitMetadata() {}

    /**
     * The most characters that marks take with up to so many holes, wherever they lie within so many offsets.
     *
     * @param retries those that are not stored with a parked key
     */
    static long bound(long holes, long span, int parkedKeys, int retries, int outOfTurn) {
        long lists =
                (long) parkedKeys * PARKED_KEY_BYTES + (long) retries * RETRY_BYTES + (long) outOfTurn * WIDE_BYTES;
        long bytes = COMMON_BYTES + (lists == 0 ? 0 : VERSION_2_BYTES + lists) + HoleCode.bound(holes, span);
        return VERSION_1.length() + (bytes * 4 + 2) / 3;
    }

    private static long bound(Marks marks) {
        return bound(
                marks.holes().length,
                marks.end() - origin(marks),
                marks.parkedKeys().size(),
                retriesOfOtherKeys(marks).size(),
                marks.outOfTurn().size());
    }

    /** A parked key can hold the base far below every hole, so version 2 counts its gaps from the first of them. */
    private static long origin(Marks marks) {
        return marks.hasOnlyHoles() ? marks.base() : marks.firstHole();
    }

    private static List<Marks.Retry> retriesOfOtherKeys(Marks marks) {
        Set<Long> parked =
                marks.parkedKeys().stream().map(Marks.ParkedKey::offset).collect(Collectors.toSet());
        return marks.retries().stream()
                .filter(retry -> !parked.contains(retry.offset()))
                .toList();
    }

    static String encode(Marks all, Uuid topicId, int maxChars) {
        Marks marks = fittingPart(all, maxChars);
        return fits(marks, maxChars) ? write(marks, topicId) : "";
    }

    /** Leaves out only attempts, so the text may be longer than asked for. */
    static String encodeWhole(Marks marks, Uuid topicId, int maxChars) {
        return write(withFittingRetries(marks, maxChars), topicId);
    }

    private static String write(Marks marks, Uuid topicId) {
        if (marks.isEmpty()) {
            return "";
        }
        ByteBuffer out = ByteBuffer.allocate((int) bound(marks))
                .putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putLong(marks.base())
                .putLong(marks.end())
                .putInt(marks.epoch());
        if (!marks.hasOnlyHoles()) {
            writeLists(out, marks);
        }
        HoleCode.write(out, marks.holes(), origin(marks), marks.end());
        out.putInt(checksum(out.array(), out.position()));
        return (marks.hasOnlyHoles() ? VERSION_1 : VERSION_2)
                + Base64.getEncoder().withoutPadding().encodeToString(Arrays.copyOf(out.array(), out.position()));
    }

    private static boolean fits(Marks marks, int maxChars) {
        return retriesOfOtherKeys(marks).size() <= MAX_ENTRIES
                && marks.outOfTurn().size() <= MAX_ENTRIES
                && bound(marks) <= maxChars;
    }

    /** Forgetting attempts costs less than repeating records, so the youngest retries go first, then the highest marks. */
    private static Marks fittingPart(Marks marks, int maxChars) {
        Marks fewer = withFittingRetries(marks, maxChars);
        return fits(fewer, maxChars)
                ? fewer
                : fewer.below(highest(fewer.base(), fewer.end(), cut -> fits(fewer.below(cut), maxChars)));
    }

    private static Marks withFittingRetries(Marks marks, int maxChars) {
        if (fits(marks, maxChars)) {
            return marks;
        }
        List<Marks.Retry> others = retriesOfOtherKeys(marks);
        IntFunction<Marks> keeping = count -> {
            List<Marks.Retry> kept = new ArrayList<>(marks.retries());
            kept.removeAll(Set.copyOf(others.subList(count, others.size())));
            return marks.withRetries(kept);
        };
        return keeping.apply((int) highest(0, others.size(), count -> fits(keeping.apply((int) count), maxChars)));
    }

    /** The highest number in the range for which the test holds, or the lowest if it holds for none. */
    private static long highest(long from, long through, LongPredicate test) {
        long low = from;
        long high = through;
        while (low < high) {
            long middle = high - (high - low) / 2;
            if (test.test(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private static void writeLists(ByteBuffer out, Marks marks) {
        long base = marks.base();
        put(out, marks.firstHole() - base, WIDE_BYTES);
        put(out, marks.parkedRecords(), WIDE_BYTES);
        Map<Long, Marks.Retry> retries = new HashMap<>();
        marks.retries().forEach(retry -> retries.put(retry.offset(), retry));
        put(out, marks.parkedKeys().size(), 1);
        for (Marks.ParkedKey key : marks.parkedKeys()) {
            out.putLong(key.hash());
            // Keys that have no record in memory may stand at the same offset, and only one may carry its retry.
            Marks.Retry retry = retries.remove(key.offset());
            writeRetry(out, retry == null ? new Marks.Retry(key.offset(), 0, 0) : retry, base);
        }
        List<Marks.Retry> others = retriesOfOtherKeys(marks);
        put(out, others.size(), 1);
        others.forEach(retry -> writeRetry(out, retry, base));
        put(out, marks.outOfTurn().size(), 1);
        marks.outOfTurn().forEach(offset -> put(out, offset - base, WIDE_BYTES));
    }

    private static void writeRetry(ByteBuffer out, Marks.Retry retry, long base) {
        put(out, retry.offset() - base, WIDE_BYTES);
        put(out, retry.attempts(), ATTEMPTS_BYTES);
        put(out, retry.dueMillis(), WIDE_BYTES);
    }

    /** Unsigned and big-endian. A number that is too large is stored as the largest. */
    private static void put(ByteBuffer out, long number, int bytes) {
        long stored = Math.max(0, Math.min(number, (1L << (bytes * Byte.SIZE)) - 1));
        for (int i = bytes - 1; i >= 0; i--) {
            out.put((byte) (stored >>> (i * Byte.SIZE)));
        }
    }

    private static long get(ByteBuffer in, int bytes) {
        long number = 0;
        for (int i = 0; i < bytes; i++) {
            number = number << Byte.SIZE | Byte.toUnsignedInt(in.get());
        }
        return number;
    }

    /** Null if the text is foreign, damaged, or meant for another topic or offset. */
    public static @Nullable Marks decode(String text, Uuid topicId, long committedOffset) {
        if (!text.startsWith(VERSION_1) && !text.startsWith(VERSION_2)) {
            return null;
        }
        try {
            byte[] raw = Base64.getDecoder().decode(text.substring(VERSION_1.length()));
            ByteBuffer in = ByteBuffer.wrap(raw);
            int length = raw.length - CHECKSUM_BYTES;
            if (raw.length < COMMON_BYTES
                    || in.getInt(length) != checksum(raw, length)
                    || !new Uuid(in.getLong(), in.getLong()).equals(topicId)
                    || in.getLong() != committedOffset) {
                return null;
            }
            long end = in.limit(length).getLong();
            int epoch = in.getInt();
            if (text.startsWith(VERSION_2)) {
                return readVersion2(in, committedOffset, end, epoch);
            }
            long[] holes = HoleCode.read(in, committedOffset, end);
            return holes == null ? null : new Marks(committedOffset, end, epoch, holes);
        } catch (IllegalArgumentException | BufferUnderflowException damaged) {
            return null;
        }
    }

    private static @Nullable Marks readVersion2(ByteBuffer in, long base, long end, int epoch) {
        long firstHole = base + get(in, WIDE_BYTES);
        long parkedRecords = get(in, WIDE_BYTES);
        List<Marks.ParkedKey> keys = new ArrayList<>();
        List<Marks.Retry> retries = new ArrayList<>();
        for (long left = get(in, 1); left > 0; left--) {
            long hash = in.getLong();
            Marks.Retry retry = readRetry(in, base);
            keys.add(new Marks.ParkedKey(hash, retry.offset()));
            if (retry.attempts() > 0) {
                retries.add(retry);
            }
        }
        for (long left = get(in, 1); left > 0; left--) {
            retries.add(readRetry(in, base));
        }
        List<Long> outOfTurn = new ArrayList<>();
        for (long left = get(in, 1); left > 0; left--) {
            outOfTurn.add(base + get(in, WIDE_BYTES));
        }
        long[] holes = HoleCode.read(in, firstHole, end);
        return holes == null ? null : new Marks(base, end, epoch, holes, keys, parkedRecords, retries, outOfTurn);
    }

    private static Marks.Retry readRetry(ByteBuffer in, long base) {
        return new Marks.Retry(base + get(in, WIDE_BYTES), (int) get(in, ATTEMPTS_BYTES), get(in, WIDE_BYTES));
    }

    private static int checksum(byte[] raw, int length) {
        CRC32C crc = new CRC32C();
        crc.update(raw, 0, length);
        return (int) crc.getValue();
    }
}
