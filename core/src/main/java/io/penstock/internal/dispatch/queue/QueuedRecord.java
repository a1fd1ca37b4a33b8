package io.penstock.internal.dispatch.queue;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One unfinished record in memory. Its chunk uses the object again for a later record, unless it has had a history:
 * something may still refer to those.
 */
public final class QueuedRecord {

    // States are bytes, because storing an enum costs a garbage collector's barrier, several times for each record.

    /** Finished, or dropped from memory. */
    static final byte GONE = 0;
    /** It may start once the records ahead of it are finished. */
    static final byte READY = 1;
    /** It waits for its next attempt, or for another try at its dead letter. */
    static final byte WAITING = 2;
    /** A thread has taken it. A hand-over waits for this state and the following ones. */
    static final byte RUNNING = 3;
    /** Its call has returned, but a stage or an acknowledgment is missing. */
    static final byte SUSPENDED = 4;
    /** Its dead letter is on its way. */
    static final byte SENDING = 5;

    private static final List<String> NAMES = List.of("GONE", "READY", "WAITING", "RUNNING", "SUSPENDED", "SENDING");

    private static final long LEGAL_CHANGES = changes(READY, RUNNING, WAITING, SENDING, GONE)
            | changes(WAITING, READY, SENDING, GONE)
            | changes(RUNNING, READY, WAITING, SUSPENDED, SENDING, GONE)
            | changes(SUSPENDED, READY, WAITING, SENDING, GONE)
            | changes(SENDING, WAITING, GONE);

    private RecordChunk chunk;
    private int index;
    private long offset;
    private long keyHash;
    private byte state;
    private boolean filtered;
    private boolean routed;
    private @Nullable RecordHistory history;
    private @Nullable List<ProducerRecord<byte[], byte[]>> results;

    QueuedRecord(RecordChunk chunk) {
        this.chunk = chunk;
    }

    private static long changes(byte from, byte... targets) {
        long bits = 0;
        for (byte to : targets) {
            bits |= 1L << (from * Byte.SIZE + to);
        }
        return bits;
    }

    /** Stands for another record of its chunk from now on. */
    void reset(int newIndex, long newOffset, long newKeyHash) {
        index = newIndex;
        offset = newOffset;
        keyHash = newKeyHash;
        state = READY;
        filtered = false;
        routed = false;
    }

    void moveTo(byte next) {
        moveFrom(state, next);
    }

    /** With constant arguments the compiler reduces the check to one comparison. */
    void moveFrom(byte current, byte next) {
        if (state != current || (LEGAL_CHANGES >>> (current * Byte.SIZE + next) & 1) == 0) {
            throw illegalChange(next);
        }
        state = next;
    }

    private IllegalStateException illegalChange(byte next) {
        return new IllegalStateException(
                "Offset " + offset + " cannot go from " + NAMES.get(state) + " to " + NAMES.get(next));
    }

    byte state() {
        return state;
    }

    /** Whether a call has it, whose end is not known yet. */
    public boolean isInCall() {
        return state == RUNNING || state == SUSPENDED;
    }

    public boolean isRunning() {
        return state == RUNNING;
    }

    public boolean isBeingSent() {
        return state == SENDING;
    }

    RecordChunk chunk() {
        return chunk;
    }

    void relocate(RecordChunk copy) {
        chunk = copy;
        index = 0;
    }

    public RecordBlock block() {
        return chunk.block();
    }

    /** Where it is in its {@link #block}. */
    public int index() {
        return index;
    }

    public long offset() {
        return offset;
    }

    long keyHash() {
        return keyHash;
    }

    void setKeyHash(long hash) {
        keyHash = hash;
    }

    /** Whether its partition's order knows its place, so that it is passed over among the unrouted records. */
    boolean isRouted() {
        return routed;
    }

    void markRouted() {
        routed = true;
    }

    public boolean isFiltered() {
        return filtered;
    }

    void markFiltered() {
        filtered = true;
    }

    /** What is to be sent once it is finished. A batch's first record has all of the batch's. The thread that calls the listener sets this without the lock, while the record is in its run. */
    public void setResults(List<ProducerRecord<byte[], byte[]>> newResults) {
        results = newResults;
    }

    @Nullable
    List<ProducerRecord<byte[], byte[]>> takeResults() {
        List<ProducerRecord<byte[], byte[]>> taken = results;
        results = null;
        return taken;
    }

    /** Its call counts for nothing. */
    void forgetCall() {
        filtered = false;
        results = null;
    }

    public @Nullable RecordHistory history() {
        return history;
    }

    void setHistory(RecordHistory newHistory) {
        history = newHistory;
    }

    /** What an operator has asked for it, if anything. */
    public @Nullable GiveUpRequest request() {
        return history == null ? null : history.request();
    }

    /** The number of the attempt that is running, or comes next. */
    public int attempt() {
        return history == null ? 1 : history.failures() + 1;
    }

    public RecordInfo info(int attempt) {
        RecordBlock block = block();
        TopicPartition partition = block.partition();
        return new RecordInfo(
                partition.topic(),
                partition.partition(),
                offset,
                block.timestamp(index),
                block.timestampType(),
                attempt);
    }
}
