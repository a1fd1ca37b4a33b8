package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.record.RecordBlock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A decoded block, and an object for each of its records. The thread that decodes owns it until it is admitted. */
public final class RecordChunk {

    private static final int RECORD_BYTES = 56;
    /** This object, its entry among its partition's chunks, and a place for its record in a queue. */
    private static final int OWN_BYTES = 160;

    private final RecordBlock block;
    /** Whether it holds the copy of one long-lived record, and is never filled again. */
    private final boolean copy;
    /** In offset order. Null where a record has moved to a copy. */
    private @Nullable QueuedRecord[] records = new QueuedRecord[0];

    private int size;
    /** Its unfinished records, plus one while some have not been routed. */
    private int references;

    private long bytes;
    private long admittedAt;
    private boolean unrouted;
    /** Whether every record that has not been routed is ready, so that they can be taken without a look at each. */
    private boolean uniform;

    RecordChunk() {
        block = new RecordBlock();
        copy = false;
    }

    private RecordChunk(QueuedRecord record) {
        block = record.block().copyOf(record.index());
        copy = true;
        records = new QueuedRecord[] {record};
        size = 1;
        references = 1;
        bytes = weigh();
    }

    public RecordBlock block() {
        return block;
    }

    /** Makes an object for each record in the block. Needs no lock. */
    public void prepare(boolean hashKeys) {
        uniform = true;
        size = block.count();
        if (records.length < size || records.length > 4 * size + 1024) {
            records = Arrays.copyOf(records, size);
        }
        for (int i = 0; i < size; i++) {
            QueuedRecord record = records[i];
            if (record == null || record.history() != null) {
                record = new QueuedRecord(this);
                records[i] = record;
            }
            record.reset(i, block.offset(i), hashKeys ? hashKey(i) : KeyHash.NO_KEY);
        }
        bytes = weigh();
    }

    long hashKey(int index) {
        return KeyHash.of(block.data(), block.keyStart(index), block.keyLength(index));
    }

    /** Forgets the records that fail the test, which sees each in offset order. */
    void retain(Predicate<QueuedRecord> test) {
        int kept = 0;
        for (int i = 0; i < size; i++) {
            QueuedRecord record = record(i);
            if (test.test(record)) {
                if (kept != i) {
                    records[i] = records[kept];
                    records[kept] = record;
                }
                kept++;
            }
        }
        size = kept;
    }

    void admit(long now) {
        references = size;
        admittedAt = now;
    }

    int size() {
        return size;
    }

    QueuedRecord record(int i) {
        return requireNonNull(records[i]);
    }

    void copyRecords(int from, QueuedRecord[] target, int at, int count) {
        System.arraycopy(records, from, target, at, count);
    }

    long bytes() {
        return bytes;
    }

    long admittedAt() {
        return admittedAt;
    }

    boolean isCopy() {
        return copy;
    }

    boolean isUniform() {
        return uniform;
    }

    void markIrregular() {
        uniform = false;
    }

    /** Keeps it alive, and its records where they are, until {@link #endRouting} and one more {@link #release}. */
    void beginRouting() {
        unrouted = true;
        references++;
    }

    void endRouting() {
        unrouted = false;
    }

    /** Drops references, and returns whether those were the last. */
    boolean release(int count) {
        references -= count;
        return references == 0;
    }

    /** A copy, so that records may move while the caller goes through it. */
    List<QueuedRecord> unfinished() {
        List<QueuedRecord> found = new ArrayList<>(references);
        for (int i = 0; i < size; i++) {
            QueuedRecord record = records[i];
            if (record != null && record.state() != QueuedRecord.GONE) {
                found.add(record);
            }
        }
        return found;
    }

    /** Moves the record to a chunk of its own, which is returned. It keeps its reference to this one. */
    RecordChunk copyOut(QueuedRecord record) {
        int at = Math.min(record.index(), size - 1);
        while (records[at] != record) {
            at--;
        }
        records[at] = null;
        RecordChunk own = new RecordChunk(record);
        record.relocate(own);
        return own;
    }

    boolean covers(long offset) {
        return block.offset(0) <= offset && offset < block.next().offset();
    }

    /** About what the copy of an average record would weigh. */
    long bytesPerCopy() {
        return block.data().length / Math.max(1, block.count()) + 3L * OWN_BYTES;
    }

    /** Whether its unfinished records can be copied out, and would then take less than this part of its memory. */
    boolean shrinksBelow(double part) {
        return !copy && !unrouted && references * bytesPerCopy() < bytes * part;
    }

    private long weigh() {
        return OWN_BYTES + block.retainedBytes() + (long) records.length * RECORD_BYTES;
    }
}
