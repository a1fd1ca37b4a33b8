package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.time.Clock;
import org.jspecify.annotations.Nullable;

/** What is known of a record that has not simply succeeded. It outlives the record's bytes, if those leave memory. */
public final class RecordHistory {

    /** This object, its error summary, and its entries in the sets that hold it. */
    private static final int OWN_BYTES = 400;

    private final long offset;
    private final long firstAttemptAt;
    private long keyHash;
    private long timestamp = -1;
    private long stallsFrom;
    private long judgedFrom;
    private int failures;
    private int batchLimit = Integer.MAX_VALUE;
    private ListenerStatus.@Nullable ErrorSummary lastError;
    private @Nullable Wait wait;
    private @Nullable FailureDescription diagnosis;
    private int failedSends;
    private @Nullable GiveUpRequest request;

    /** Why a record waits. */
    public enum Reason {
        /** The user has planned this retry, so the wait is no stall. */
        PLANNED_RETRY,
        /** Its planned attempts are used up. */
        RETRY,
        /** It is held for an operator, and the next owner tries it at once. */
        HOLD,
        /** Its dead letter was refused, or its bytes had to be read again before it could be given up. */
        GIVE_UP
    }

    /**
     * A record's wait for its next step.
     *
     * @param probe whether that step must wait for its turn while the circuit breaker is open
     */
    public record Wait(Reason reason, long until, boolean probe) {}

    RecordHistory(long offset, long firstAttemptAt) {
        this.offset = offset;
        this.firstAttemptAt = firstAttemptAt;
        stallsFrom = firstAttemptAt;
        judgedFrom = firstAttemptAt;
    }

    /** Takes over the count of the partition's previous owner. */
    void inherit(int attempts) {
        failures = attempts;
        batchLimit = 1;
    }

    void describe(long recordKeyHash, long recordTimestamp) {
        keyHash = recordKeyHash;
        timestamp = recordTimestamp;
    }

    public long offset() {
        return offset;
    }

    long keyHash() {
        return keyHash;
    }

    /** The record's timestamp, or -1 if it has none or has not been read yet. */
    public long timestamp() {
        return timestamp;
    }

    public long firstAttemptAt() {
        return firstAttemptAt;
    }

    /** From when its time counts towards a stall. */
    public long stallsFrom() {
        return stallsFrom;
    }

    /** A success of a call that began after this time shows that the fault lies with this record. */
    public long judgedFrom() {
        return judgedFrom;
    }

    /** Makes earlier successes count for nothing, because an outage has come since. */
    public void judgeFrom(long time) {
        judgedFrom = time;
    }

    /** Its failed attempts. A batch's failure counts only if the record was alone in it. */
    public int failures() {
        return failures;
    }

    /** The largest batch that it may be part of. Halved by each failure, until the bad records fail alone. */
    int batchLimit() {
        return batchLimit;
    }

    /** Something that began at this time concerns the record itself, and may turn into a stall. */
    void stallFrom(long time) {
        stallsFrom = stallsFrom == Clock.NEVER ? time : stallsFrom;
    }

    void failed(ListenerStatus.ErrorSummary error, long beganAt, int nextBatchLimit, boolean alone) {
        stallFrom(beganAt);
        if (!alone && failures == 0 && request == null) {
            // It may be a good record, which now merely waits behind the bad one of its batch.
            stallsFrom = Clock.NEVER;
        }
        lastError = error;
        batchLimit = nextBatchLimit;
        failures += alone ? 1 : 0;
    }

    public ListenerStatus.@Nullable ErrorSummary lastError() {
        return lastError;
    }

    /** Null unless it is waiting. */
    public @Nullable Wait waiting() {
        return wait;
    }

    /** It must be waiting. */
    public long dueAt() {
        return requireNonNull(wait).until();
    }

    void setWait(@Nullable Wait newWait) {
        wait = newWait;
        if (newWait != null && newWait.reason() == Reason.PLANNED_RETRY) {
            stallsFrom = newWait.until();
        }
    }

    /** Null until it is to become a dead letter. */
    public @Nullable FailureDescription diagnosis() {
        return diagnosis;
    }

    void setDiagnosis(FailureDescription newDiagnosis) {
        diagnosis = newDiagnosis;
    }

    /** Counts a refusal of its dead letter, and returns how many there have been. */
    public int countFailedSend() {
        return ++failedSends;
    }

    public @Nullable GiveUpRequest request() {
        return request;
    }

    void setRequest(GiveUpRequest newRequest) {
        request = newRequest;
    }

    /** Whether it is to be skipped or dead-lettered, and gets no further attempt. */
    public boolean isBeingGivenUp() {
        return request != null || diagnosis != null;
    }

    /** A call that is merely slow is charged nothing, since the number of workers limits those. */
    long bytes() {
        return (lastError == null ? 0L : OWN_BYTES) + (diagnosis == null ? 0 : diagnosis.bytes());
    }
}
