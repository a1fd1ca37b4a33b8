package io.penstock.internal.dispatch.queue;

import java.util.Arrays;
import java.util.Comparator;

/**
 * The records that one thread takes in one go: a batch for one call, or records for a series of calls. Each thread has one
 * and refills it under the lock, and reads it without.
 */
public final class TakenRecords {

    private static final QueuedRecord[] NONE = {};

    private QueuedRecord[] records = NONE;
    private int size;
    private int limit;
    private long serial;
    private boolean takesNew;
    private boolean takesRetries;
    private boolean anyFiltered;

    /**
     * Starts a new filling.
     *
     * @param number tells this filling from all others of its scheduler, and is above zero
     * @param newRecords whether it may take records that have not failed before
     * @param retries whether it may take records that have
     */
    public void begin(long number, int maxRecords, boolean newRecords, boolean retries) {
        serial = number;
        limit = maxRecords;
        takesNew = newRecords;
        takesRetries = retries;
        clear();
    }

    /** Stores into a new array skip the collector's barrier, and an idle thread keeps nothing alive. */
    public void clear() {
        records = NONE;
        size = 0;
        anyFiltered = false;
    }

    public int size() {
        return size;
    }

    public int room() {
        return limit - size;
    }

    public QueuedRecord get(int i) {
        return records[i];
    }

    /** Holds a record that a call has had since an earlier filling, so that it can be finished like any other. */
    public static TakenRecords of(QueuedRecord record) {
        TakenRecords one = new TakenRecords();
        one.records = new QueuedRecord[] {record};
        one.size = 1;
        one.anyFiltered = record.isFiltered();
        return one;
    }

    /** The thread that calls the listener does this without the lock. */
    public void markFiltered(int i) {
        anyFiltered = true;
        records[i].markFiltered();
    }

    public int countFiltered(int from, int to) {
        int filtered = 0;
        for (int i = from; anyFiltered && i < to; i++) {
            filtered += records[i].isFiltered() ? 1 : 0;
        }
        return filtered;
    }

    /** The record stays readable, since the thread may be between claiming it and finding its run closed. */
    public QueuedRecord removeLast() {
        return records[--size];
    }

    /** Puts the records from this one on in offset order, as a batch must have them. */
    public void sortFrom(int from) {
        Arrays.sort(records, from, size, Comparator.comparingLong(QueuedRecord::offset));
    }

    long serial() {
        return serial;
    }

    boolean takesNew() {
        return takesNew;
    }

    boolean takesRetries() {
        return takesRetries;
    }

    /** Takes the record if there is room, which is less for one that was part of a failed batch. */
    boolean offer(QueuedRecord record) {
        RecordHistory history = record.history();
        int allowed = history == null ? limit : Math.min(limit, history.batchLimit());
        if (size >= allowed) {
            return false;
        }
        limit = allowed;
        if (size == records.length) {
            records = Arrays.copyOf(records, Math.min(limit, Math.max(16, 16 * size)));
        }
        records[size++] = record;
        record.moveTo(QueuedRecord.RUNNING);
        return true;
    }

    /** Takes consecutive records of a uniform chunk. There must be room. */
    void addAll(RecordChunk chunk, int from, int count) {
        if (size + count > records.length) {
            records = Arrays.copyOf(records, Math.max(size + count, Math.min(limit, 2 * size)));
        }
        chunk.copyRecords(from, records, size, count);
        for (int i = size; i < size + count; i++) {
            QueuedRecord record = records[i];
            record.moveFrom(QueuedRecord.READY, QueuedRecord.RUNNING);
            record.markRouted();
        }
        size += count;
    }
}
