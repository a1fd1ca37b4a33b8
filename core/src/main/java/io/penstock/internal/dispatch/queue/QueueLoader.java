package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.internal.dispatch.progress.ParkedKeys;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.Ordering;
import java.util.HashSet;
import java.util.Set;

/** Says where in the log a {@link PartitionQueue} needs to read, and admits those of the records read that it needs. */
public final class QueueLoader {

    /** From {@link #nextRead}: the queue has no use for more records now. */
    public static final long NOTHING = ReadTurns.NOTHING;

    private final PartitionQueue queue;
    private final MemoryRelief relief;
    private final MemoryBudget budget;
    private final OffsetTracker tracker;
    private final ParkedKeys parked;
    private final RecordHistories histories;
    private final HeldChunks held;
    private final UnroutedRecords unrouted;
    private final RecordOrder order;
    private final ReadTurns turns;
    private final boolean keyed;

    public QueueLoader(PartitionQueue queue, MemoryRelief relief, MemoryBudget budget, Ordering ordering) {
        this.queue = queue;
        this.relief = relief;
        this.budget = budget;
        QueueParts parts = queue.parts();
        tracker = parts.tracker();
        held = parts.held();
        unrouted = parts.unrouted();
        order = parts.order();
        parked = tracker.parked();
        histories = queue.histories();
        turns = new ReadTurns(tracker, relief);
        keyed = ordering == Ordering.KEY;
    }

    /** Whether every chunk needs the hashes of its keys. Safe without the lock. */
    public boolean hashesKeys() {
        return keyed;
    }

    /**
     * Whether {@link #nextRead} would name an offset.
     *
     * @param readAhead how many unrouted records are enough
     */
    public boolean wantsRecords(int readAhead) {
        return othersWant(readAhead) || aParkedKeyNeedsRecords();
    }

    /** Whether records that it has read before are needed again, which may be what all others are waiting for. */
    public boolean needsEarlierRecords() {
        return Math.min(tracker.nextWanted(), tracker.firstWoken()) < tracker.frontier()
                || (order.isSequential() ? !parked.isEmpty() : aParkedKeyNeedsRecords());
    }

    private boolean aParkedKeyNeedsRecords() {
        return turns.areNeeded() && mayRead() && !order.isSequential() && turns.anyKeyNeedsRecords();
    }

    /**
     * The offset from which records are needed next, or {@link #NOTHING}.
     *
     * @param logEnd as far as is known, or negative
     */
    public long nextRead(int readAhead, long logEnd, Clock clock) {
        if (order.isSequential()) {
            return othersWant(readAhead) ? highestUsefulStart() : NOTHING;
        }
        return mayRead() ? turns.next(othersWant(readAhead), logEnd, clock) : NOTHING;
    }

    public Position positionOf(long offset) {
        return tracker.positionOf(offset);
    }

    private boolean mayRead() {
        return queue.mayRun() || anOperatorWaits();
    }

    private boolean anOperatorWaits() {
        return queue.isOpen() && histories.anyAbsentRequest();
    }

    private boolean othersWant(int readAhead) {
        if (anOperatorWaits()) {
            return true;
        }
        if (!queue.mayRun() || relief.holdsReadingBack()) {
            return false;
        }
        if (order.isSequential()) {
            // Whatever were read behind a record that waits could only wait too.
            return unrouted.size() < readAhead && !queue.isHeldByAWait();
        }
        return unrouted.size() < readAhead;
    }

    /** Records that were read from further on would overtake one that they must follow. */
    private long highestUsefulStart() {
        return order.isSequential() ? Math.min(tracker.nextWanted(), parked.lowestCursor()) : tracker.nextWanted();
    }

    /** Whether the chunk shows that the log was cut below what has been read before. It must not be admitted then. */
    public boolean showsACut(RecordChunk chunk) {
        RecordBlock block = chunk.block();
        return block.count() > 0 && tracker.contradicts(block.offset(0), block.leaderEpoch());
    }

    /**
     * Takes the chunk over, and returns how many of its records were new.
     *
     * @param from where its decoding began, which may lie below its first record
     * @param endOffset where to stop reading
     */
    public int admit(RecordChunk chunk, long from, long endOffset, long now) {
        if (queue.isRetired() || from > highestUsefulStart()) {
            budget.recycle(chunk);
            return 0;
        }
        long frontier = tracker.frontier();
        long finished = tracker.finishedOffset();
        turns.read(now);
        register(chunk, from, endOffset);
        int fresh = chunk.size();
        for (int i = 0; i < chunk.size() && chunk.record(i).offset() < frontier; i++) {
            fresh--;
        }
        if (chunk.size() == 0) {
            budget.recycle(chunk);
        } else {
            chunk.admit(now);
            held.hold(chunk);
            place(chunk, frontier, now);
        }
        // Markers, aborted records and finished ones move the commit on without any call.
        if (chunk.size() == 0 || tracker.finishedOffset() != finished) {
            queue.progressed();
        } else {
            queue.changed();
        }
        return fresh;
    }

    private void register(RecordChunk chunk, long from, long endOffset) {
        Position next = chunk.block().next();
        Position end = next.offset() <= endOffset ? next : new Position(endOffset, Position.NO_EPOCH);
        relief.weigh(chunk);
        if (!histories.anyAbsent() && registerAtOnce(chunk, endOffset)) {
            tracker.endStretch(end);
        } else {
            registerEach(chunk, from, end, endOffset);
        }
    }

    /** Most chunks have only new records and no gaps, and can be registered a word at a time. Returns whether this one was. */
    private boolean registerAtOnce(RecordChunk chunk, long endOffset) {
        if (chunk.size() == 0) {
            return false;
        }
        long first = chunk.block().offset(0);
        long last = chunk.block().offset(chunk.size() - 1);
        return last - first == chunk.size() - 1 && last < endOffset && tracker.registerNew(first, last);
    }

    private void registerEach(RecordChunk chunk, long from, Position end, long endOffset) {
        int window = order.isSequential() ? Integer.MAX_VALUE : relief.window();
        Set<Long> stillInTheLog = histories.anyAbsent() ? new HashSet<>() : null;
        tracker.beginStretch(from);
        chunk.retain(record -> {
            if (record.offset() >= endOffset) {
                return false;
            }
            if (!keyed && !parked.isEmpty()) {
                // The previous owner ordered by key, and its parked keys must be told from the others.
                long hash = chunk.hashKey(record.index());
                record.setKeyHash(parked.contains(hash) ? hash : KeyHash.NO_KEY);
            }
            OffsetTracker.Registration fate = tracker.register(record.offset(), record.keyHash(), window);
            if (stillInTheLog != null && fate != OffsetTracker.Registration.FINISHED) {
                stillInTheLog.add(record.offset());
            }
            return fate == OffsetTracker.Registration.KEEP;
        });
        tracker.endStretch(end);
        if (stillInTheLog != null) {
            forgetHistories(from, end.offset(), stillInTheLog);
        }
    }

    private void place(RecordChunk chunk, long frontier, long now) {
        int unplaced = chunk.size();
        if (histories.anyAbsent() || !parked.isEmpty()) {
            for (int i = 0; i < chunk.size(); i++) {
                QueuedRecord record = chunk.record(i);
                boolean hasHistory = reattachHistory(record, now);
                // These would wait in vain behind newer records, which may themselves be waiting for them to finish.
                boolean overtakes = parked.contains(record.keyHash())
                        || (hasHistory && record.keyHash() == KeyHash.NO_KEY && record.offset() < frontier);
                if (overtakes && !order.isSequential()) {
                    order.route(record);
                    unplaced--;
                }
            }
        }
        if (unplaced > 0) {
            unrouted.add(chunk);
        } else if (chunk.shrinksBelow(0.5)) {
            held.compact(chunk);
        }
    }

    private boolean reattachHistory(QueuedRecord record, long now) {
        RecordHistory history = histories.at(record.offset());
        if (history == null) {
            return false;
        }
        histories.endRest(history);
        histories.attach(history, record);
        if (history.waiting() == null && history.isBeingGivenUp()) {
            histories.setWait(history, new RecordHistory.Wait(RecordHistory.Reason.GIVE_UP, now, false));
        }
        if (history.waiting() != null) {
            record.moveTo(QueuedRecord.WAITING);
        }
        return true;
    }

    /** Retention has removed the records below this offset. */
    public void expireBelow(long offset) {
        forgetHistories(0, offset, Set.of());
        tracker.expireBelow(offset);
        queue.progressed();
    }

    private void forgetHistories(long from, long to, Set<Long> except) {
        for (RecordHistory history : histories.absent(from, to)) {
            if (!except.contains(history.offset())) {
                tracker.forget(history.offset(), history.keyHash());
                histories.end(history);
                GiveUpRequest request = history.request();
                if (request != null) {
                    request.failed(queue.nameOf(history.offset()) + " is no longer in the log", null);
                }
            }
        }
    }
}
