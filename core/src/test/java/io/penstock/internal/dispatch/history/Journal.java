package io.penstock.internal.dispatch.history;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;

/** One member's history in a mapped file, which survives kill -9. Any of its threads writes; the test's thread reads. */
final class Journal {

    private static final int ENTRY_BYTES = 32;
    private static final int MAX_ENTRIES = 24_000_000;
    private static final int LOSS = -1;
    private static final int STATUS = -2;
    private static final int PARTITION = 0;
    private static final int OFFSET = 4;
    private static final int KEY = 8;
    private static final int RESULT = 12;
    private static final int START = 16;
    private static final int END = 24;

    /** Entries are reserved before they are written, so a kill can leave as many blank ones as there are threads. */
    private static final int MAX_BLANKS = 1000;

    private final ByteBuffer bytes;
    private final AtomicInteger next = new AtomicInteger();
    private int marked;

    Journal(Path file) {
        bytes = Switches.map(file, (long) MAX_ENTRIES * ENTRY_BYTES);
    }

    int begin(int partition, long offset, int key) {
        int at = next.getAndIncrement() * ENTRY_BYTES;
        bytes.putInt(at + PARTITION, partition)
                .putInt(at + OFFSET, (int) offset)
                .putInt(at + KEY, key);
        VarHandle.releaseFence();
        bytes.putLong(at + START, System.nanoTime());
        return at;
    }

    long startOf(int entry) {
        return bytes.getLong(entry + START);
    }

    void end(int entry, Attempt.Result result) {
        bytes.putLong(entry + END, System.nanoTime());
        VarHandle.releaseFence();
        bytes.putInt(entry + RESULT, result.ordinal());
    }

    void lostPartitions() {
        begin(LOSS, 0, 0);
    }

    List<Long> losses() {
        return attempts(0, LOSS).stream().map(Attempt::start).toList();
    }

    void note(StatusSample sample) {
        begin(STATUS, sample.owned(), sample.alarmed() ? 1 : 0);
    }

    List<StatusSample> statusSamples() {
        return attempts(0, STATUS).stream()
                .map(entry -> new StatusSample(entry.start(), entry.offset(), entry.key() == 1))
                .toList();
    }

    /** Where the next entry will be, at the earliest, for a reader in another process. */
    int mark() {
        while (startOf(marked) != 0) {
            marked += ENTRY_BYTES;
        }
        return marked;
    }

    /** The calls of all partitions that were begun after the mark. */
    List<Attempt> attemptsSince(int mark, int member) {
        return read(mark, member, partition -> partition >= 0);
    }

    List<Attempt> attempts(int member, int partition) {
        return read(0, member, found -> found == partition);
    }

    private List<Attempt> read(int from, int member, IntPredicate wanted) {
        List<Attempt> found = new ArrayList<>();
        int blanks = 0;
        for (int at = from; blanks < MAX_BLANKS; at += ENTRY_BYTES) {
            long start = startOf(at);
            blanks = start == 0 ? blanks + 1 : 0;
            if (start != 0 && wanted.test(bytes.getInt(at + PARTITION))) {
                Attempt.Result result = Attempt.Result.values()[bytes.getInt(at + RESULT)];
                long end = result == Attempt.Result.CUT_OFF ? start : bytes.getLong(at + END);
                found.add(new Attempt(member, bytes.getInt(at + OFFSET), bytes.getInt(at + KEY), start, end, result));
            }
        }
        return found;
    }
}
