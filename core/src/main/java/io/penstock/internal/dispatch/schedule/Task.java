package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One unfinished record. Its chunk uses it again for a later record, unless it has had {@link #trouble}: timers and late
 * results may still refer to those.
 */
final class Task {

    // Bytes, not enums: storing a reference costs a garbage collector's barrier, several times for each record.
    static final byte DONE = 0;
    static final byte QUEUED = 1;

    /** Waits for another attempt, or for another try at its dead letter. */
    static final byte BACKING_OFF = 2;

    /** In a run. A hand-over waits for this state and the following ones. */
    static final byte RUNNING = 3;

    /** Its call has returned, but a stage or an acknowledgment is missing. */
    static final byte SUSPENDED = 4;

    static final byte SENDING = 5;

    /** For a record that waits for no other. */
    static final long NO_KEY = 0;

    Chunk chunk;
    int index;
    long offset;
    long keyHash;
    byte state;

    /** Set by the thread that calls the listener, while the task is in its run. */
    boolean filtered;

    /** Whether its backlog has handed it out, and holds back the records that must wait for it. */
    boolean taken;

    KeyOrder.@Nullable Lane lane;

    @Nullable
    Trouble trouble;

    Task(Chunk chunk) {
        this.chunk = chunk;
    }

    void moveTo(byte next) {
        chunk.claim().busy += (next >= RUNNING ? 1 : 0) - (state >= RUNNING ? 1 : 0);
        state = next;
    }

    /** The number of the attempt that is running, or comes next. */
    int attempt() {
        return trouble == null ? 1 : trouble.failures + 1;
    }

    RecordInfo info(int attempt) {
        RecordBlock block = chunk.block;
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
