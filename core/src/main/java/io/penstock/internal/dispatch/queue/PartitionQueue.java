package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.Ordering;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken stretch of work on a partition: an assignment, a seek and a truncation each begin another. It moves records
 * through their calls, waits and give-ups. {@link QueueLoader} brings records in, and {@link MemoryRelief} drops those that
 * can be read again later. Guarded by the scheduler's lock.
 *
 * <p>It starts held back, is opened, and ends by being retired and then closed. Once it is closed, the results of calls
 * change nothing.
 */
public final class PartitionQueue {

    /** So many records may always have a history, which covers the stuck keys that can be parked. */
    private static final int LEAST_HISTORIES = 128;

    private enum Phase {
        HELD_BACK,
        OPEN,
        RETIRED,
        CLOSED
    }

    private final TopicPartition partition;
    private final Clock clock;
    private final OffsetTracker tracker;
    private final MemoryBudget.Account account;
    private final HeldChunks held;
    private final UnroutedRecords unrouted;
    private final RecordHistories histories;
    private final Acknowledgments acknowledgments;
    private final RecordOrder order;
    private final FailingKeys failingKeys;
    private final Outbox outbox;
    private final boolean publishes;
    private Runnable observer = () -> {};

    /** Volatile, so that a thread can tell without the lock that a failure needs no verdict. */
    private volatile Phase phase = Phase.HELD_BACK;

    private boolean paused;
    private int busy;
    private long finishedRecords;
    private boolean uncommitted;
    private @Nullable String letterProblem;
    private long unsentLetter = -1;

    public PartitionQueue(
            TopicPartition partition,
            Position start,
            @Nullable Marks marks,
            MemoryBudget budget,
            Outbox outbox,
            QueueSettings settings) {
        this.outbox = outbox;
        publishes = settings.publishes();
        this.partition = partition;
        clock = settings.clock();
        tracker = new OffsetTracker(start, marks, settings.metadataChars(), settings.wholeMarks());
        account = budget.openAccount();
        held = new HeldChunks(budget, account);
        unrouted = new UnroutedRecords(held);
        histories = new RecordHistories(account);
        acknowledgments = new Acknowledgments(tracker);
        order = settings.ordering() == Ordering.PARTITION
                ? new PartitionOrder(unrouted)
                : new KeyOrder(unrouted, tracker, histories, this::mayFailMore);
        failingKeys = new FailingKeys(order, tracker.parked());
        for (Marks.Retry retry : marks == null ? List.<Marks.Retry>of() : marks.retries()) {
            RecordHistory history = histories.begin(retry.offset(), clock.nanos());
            history.inherit(retry.attempts());
            histories.setWait(history, settings.inheritedWait().apply(retry));
        }
    }

    /** The observer is run after each change, and may change the queue again. */
    public void observe(Runnable onChange) {
        observer = onChange;
        outbox.observe(onChange);
    }

    // Its life.

    public void open() {
        if (phase == Phase.HELD_BACK) {
            phase = Phase.OPEN;
            observer.run();
        }
    }

    public void setPaused(boolean pause) {
        paused = pause;
        observer.run();
    }

    /** No call starts any more, and those that are running still count. */
    public void retire() {
        if (!isRetired()) {
            phase = Phase.RETIRED;
            observer.run();
        }
    }

    /** Fixes its progress, and frees what it holds. */
    public void close() {
        if (phase != Phase.CLOSED) {
            phase = Phase.CLOSED;
            for (RecordHistory history : histories.all()) {
                GiveUpRequest request = history.request();
                if (request != null) {
                    request.failed(partition + " has been handed over or moved", null);
                }
            }
            held.forgetAll();
            account.close();
            observer.run();
        }
    }

    public boolean isHeldBack() {
        return phase == Phase.HELD_BACK;
    }

    public boolean isOpen() {
        return phase == Phase.OPEN;
    }

    public boolean isRetired() {
        return phase == Phase.RETIRED || phase == Phase.CLOSED;
    }

    public boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    public boolean isPaused() {
        return paused;
    }

    public boolean mayRun() {
        return !paused && phase == Phase.OPEN && !outbox.isFull();
    }

    // Calls.

    public boolean hasWork() {
        return mayRun() && order.hasWork();
    }

    public boolean hasNewWork() {
        return mayRun() && order.hasNewWork();
    }

    public boolean hasRetry() {
        return mayRun() && order.hasRetry();
    }

    /** Whether a record that has already waited for another, or for a retry, could start now. */
    public boolean hasOlderWork() {
        return order.hasOlderWork();
    }

    /** Adds records while there is room, each after all that it must follow. */
    public void take(TakenRecords target) {
        if (mayRun()) {
            int before = target.size();
            order.take(target);
            busy += target.size() - before;
            observer.run();
        }
    }

    /**
     * These records' calls have succeeded, in this order.
     *
     * @param awaitAcknowledgment whether those that reached the listener stay unfinished until one covers them
     */
    public void succeeded(TakenRecords records, int from, int to, boolean awaitAcknowledgment) {
        if (isClosed()) {
            return;
        }
        if (publishes) {
            outbox.collect(records, from, to);
        }
        QueuedRecord first = records.get(from);
        QueuedRecord last = records.get(to - 1);
        boolean plain = !awaitAcknowledgment
                && histories.size() == 0
                && tracker.parked().isEmpty()
                && first.isRunning();
        if (plain && order instanceof PartitionOrder sequence && last.offset() - first.offset() == to - from - 1) {
            // This is the way of nearly every record in thread-per-consumer.
            tracker.finishRange(first.offset(), last.offset());
            held.finishRunning(records, from, to);
            sequence.finished(to - from);
            busy -= to - from;
        } else {
            succeedEach(records, from, to, awaitAcknowledgment);
        }
        advanced(to - from);
    }

    private void succeedEach(TakenRecords records, int from, int to, boolean awaitAcknowledgment) {
        for (int i = from; i < to; i++) {
            QueuedRecord record = records.get(i);
            GiveUpRequest request = record.request();
            if (awaitAcknowledgment && !record.isFiltered()) {
                acknowledgments.delivered(record.offset());
            } else if (request == null) {
                tracker.finish(record.offset(), record.keyHash());
            } else {
                finishAsRequested(record);
            }
            if (request != null) {
                request.failed(
                        nameOf(record.offset()) + " was not given up, because its call succeeded meanwhile", null);
            }
            failingKeys.succeeded(record);
            leave(record);
        }
    }

    /** Its call has returned unfinished. */
    public void suspend(QueuedRecord record) {
        if (!isClosed()) {
            record.moveTo(QueuedRecord.SUSPENDED);
        }
    }

    /** It was taken and must run again, before those that follow it. Several come back in reverse order. */
    public void putBack(QueuedRecord record) {
        if (!isClosed()) {
            record.forgetCall();
            move(record, QueuedRecord.READY);
            observer.run();
        }
    }

    /** Notes a call that has lasted a while, so that it can be reported and its key can be parked. */
    public void noteSlow(QueuedRecord record, long startedAt) {
        if (!isClosed()) {
            histories.of(record, startedAt).stallFrom(startedAt);
        }
    }

    /**
     * Notes that a call with this record has failed. What becomes of the record must follow.
     *
     * @param alone whether the call had no other record, which makes it an attempt
     */
    public RecordHistory noteFailure(
            QueuedRecord record, long startedAt, ListenerStatus.ErrorSummary error, int nextBatchLimit, boolean alone) {
        RecordHistory history = histories.of(record, startedAt);
        histories.update(history, each -> each.failed(error, startedAt, nextBatchLimit, alone));
        uncommitted |= alone;
        return history;
    }

    // Waits and give-ups.

    /** The record keeps its place and holds no thread. */
    public void await(QueuedRecord record, RecordHistory.Wait wait) {
        record.forgetCall();
        histories.setWait(requireNonNull(record.history()), wait);
        move(record, QueuedRecord.WAITING);
        observer.run();
    }

    /** Ends a wait. The record is ready, or is read again if it has left memory. */
    public void wake(RecordHistory history) {
        histories.setWait(history, null);
        QueuedRecord record = histories.recordOf(history);
        if (record != null) {
            move(record, QueuedRecord.READY);
        } else if (histories.endRest(history)) {
            tracker.wake(history.offset(), history.keyHash());
        }
        observer.run();
    }

    /** Attaches an operator's request to a record that is in memory or has a history. */
    public RecordHistory request(long offset, GiveUpRequest request) {
        QueuedRecord record = held.find(offset);
        RecordHistory history =
                record == null ? requireNonNull(histories.at(offset)) : histories.of(record, request.madeAt());
        histories.setRequest(history, request);
        history.stallFrom(request.madeAt());
        return history;
    }

    /** The record's bytes stay where they are until {@link #giveUp} or {@link #letterRefused}. */
    public void beginLetter(QueuedRecord record, FailureDescription diagnosis) {
        RecordHistory history = requireNonNull(record.history());
        histories.update(history, each -> each.setDiagnosis(diagnosis));
        histories.setWait(history, null);
        move(record, QueuedRecord.SENDING);
        observer.run();
    }

    public void letterRefused(QueuedRecord record, String problem, long nextTryAt) {
        letterProblem = problem;
        unsentLetter = record.offset();
        await(record, new RecordHistory.Wait(RecordHistory.Reason.GIVE_UP, nextTryAt, false));
    }

    /** Why the latest dead letter that is still due was refused. */
    public @Nullable String letterProblem() {
        return histories.at(unsentLetter) == null ? null : letterProblem;
    }

    /**
     * Finishes a record that has been skipped, or has become a dead letter.
     *
     * @param unsent its letter, if that is to be stored with its progress
     */
    public void giveUp(QueuedRecord record, List<ProducerRecord<byte[], byte[]>> unsent) {
        if (isClosed()) {
            return;
        }
        record.forgetCall();
        if (!unsent.isEmpty()) {
            record.setResults(unsent);
            outbox.collect(TakenRecords.of(record), 0, 1);
        }
        GiveUpRequest request = record.request();
        if (request == null) {
            tracker.finish(record.offset(), record.keyHash());
        } else {
            finishAsRequested(record);
            request.carriedOut();
        }
        leave(record);
        failingKeys.givenUp(record);
        advanced(1);
    }

    private void finishAsRequested(QueuedRecord record) {
        if (isBehindItsKey(record)) {
            tracker.finishOutOfTurn(record.offset());
        } else {
            tracker.finish(record.offset(), record.keyHash());
        }
    }

    /** Whether an earlier record with its key is unfinished. */
    public boolean isBehindItsKey(QueuedRecord record) {
        return record.keyHash() != KeyHash.NO_KEY
                && !held.records(other -> other.keyHash() == record.keyHash() && other.offset() < record.offset())
                        .isEmpty();
    }

    /** Finishes all delivered records up to this one. */
    public void acknowledge(long offset) {
        acknowledgments.acknowledged(offset);
        if (!isClosed() && acknowledgments.areMissing()) {
            advanced(0);
        }
    }

    public void skipUnacknowledged(long offset) {
        tracker.finish(offset);
        advanced(1);
    }

    private void leave(QueuedRecord record) {
        move(record, QueuedRecord.GONE);
        RecordHistory history = record.history();
        if (history != null) {
            histories.end(history);
        }
        held.release(record.chunk());
    }

    private void move(QueuedRecord record, byte next) {
        boolean wasInCall = record.isInCall();
        busy += (next >= QueuedRecord.RUNNING ? 1 : 0) - (record.state() >= QueuedRecord.RUNNING ? 1 : 0);
        record.moveTo(next);
        if (wasInCall) {
            order.returned(record);
        } else if (next == QueuedRecord.READY || next == QueuedRecord.GONE) {
            order.changed(record);
        }
    }

    private void advanced(int records) {
        acknowledgments.apply(clock);
        finishedRecords += records;
        progressed();
    }

    private boolean mayFailMore() {
        return histories.size() < LEAST_HISTORIES || account.hasRoomForHistories();
    }

    // Progress.

    /** Has the progress committed again. */
    public void progressed() {
        uncommitted = true;
        observer.run();
    }

    /** Tells the observer that records have come or gone without being finished. */
    void changed() {
        observer.run();
    }

    /** Whether the progress may have changed since it was last taken. */
    public boolean isUncommitted() {
        return uncommitted;
    }

    public Progress takeProgress() {
        uncommitted = false;
        return tracker.progress(histories.toRetries(clock.nanos(), clock.wallMillis()));
    }

    // What others may read.

    public TopicPartition partition() {
        return partition;
    }

    public String nameOf(long offset) {
        return partition + "@" + offset;
    }

    /** How many of its records are running, suspended or being dead-lettered. */
    public int busy() {
        return busy;
    }

    /** How many records have left it for good. It only serves to tell whether the partition moves. */
    public long finishedRecords() {
        return finishedRecords;
    }

    /** Null if that record is not in memory. */
    public @Nullable QueuedRecord find(long offset) {
        return held.find(offset);
    }

    public int unroutedCount() {
        return unrouted.size();
    }

    /** When the oldest of the records that no thread has looked at arrived, or {@link Clock#NEVER}. */
    public long unroutedSince() {
        return unrouted.size() == 0 ? Clock.NEVER : unrouted.head().admittedAt();
    }

    /** Whether it may decode another batch. */
    public boolean hasRoom() {
        return account.hasRoom();
    }

    public boolean isWithinShare() {
        return account.isWithinShare();
    }

    /** Whether one record, which waits for a retry or for its dead letter, holds back all the others. */
    public boolean isHeldByAWait() {
        return order.isSequential() && (histories.anyResting() || order.isHeldByAWait());
    }

    /** Whether its records run one after another, whatever their keys. */
    public boolean isSequential() {
        return order.isSequential();
    }

    public boolean isTooFarAhead() {
        return order.isTooFarAhead();
    }

    /** Whether new records wait because so many of its records are failing. */
    public boolean isFullOfFailures() {
        return !order.isSequential() && unrouted.size() > 0 && !mayFailMore();
    }

    /** Safe without the lock. */
    public Outbox outbox() {
        return outbox;
    }

    /** Whether its calls have results. */
    public boolean publishes() {
        return publishes;
    }

    public RecordHistories histories() {
        return histories;
    }

    public FailingKeys failingKeys() {
        return failingKeys;
    }

    public Acknowledgments acknowledgments() {
        return acknowledgments;
    }

    /** Everything below it is finished. */
    public long finishedOffset() {
        return tracker.finishedOffset();
    }

    /** As far as the log has ever been read. */
    public long frontier() {
        return tracker.frontier();
    }

    /** The unfinished records below the frontier, whether or not they are in memory. */
    public long unfinishedCount() {
        return tracker.unfinishedCount();
    }

    public int parkedKeyCount() {
        return tracker.parked().size();
    }

    public int outOfTurnCount() {
        return tracker.outOfTurnCount();
    }

    /** For the loader and the relief, which move records in and out of memory without finishing any. */
    QueueParts parts() {
        return new QueueParts(tracker, account, held, unrouted, order);
    }
}
