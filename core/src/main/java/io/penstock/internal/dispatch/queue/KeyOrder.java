package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;

/**
 * Runs the records of each key one after another, and those without a key at any time. A key has a lane only while one of
 * its records is taken or waiting. Lanes that can go on come before unrouted records, so the oldest work goes first.
 */
final class KeyOrder implements RecordOrder {

    /** How many records are cleared with the commit metadata at a time. */
    private static final int CLEARING_STEP = 256;

    // Retries, lanes and unrouted records take turns at going first, so that none of them can starve the others.
    private static final int TURNS = 3;
    private static final int RETRIES_TURN = 0;
    private static final int UNROUTED_TURN = 1;

    private final UnroutedRecords unrouted;
    private final OffsetTracker tracker;
    private final RecordHistories histories;
    private final BooleanSupplier mayFailMore;
    private final LanesByKey lanes = new LanesByKey();

    // The lanes that could start when they were listed. A record without a key gets a lane that is only in here.
    private final ArrayDeque<Lane> retries = new ArrayDeque<>();
    private final ArrayDeque<Lane> untried = new ArrayDeque<>();
    private int turn;

    /** The last argument says whether there is memory for the histories of more failures. */
    KeyOrder(UnroutedRecords unrouted, OffsetTracker tracker, RecordHistories histories, BooleanSupplier mayFailMore) {
        this.unrouted = unrouted;
        this.tracker = tracker;
        this.histories = histories;
        this.mayFailMore = mayFailMore;
    }

    @Override
    public boolean isSequential() {
        return false;
    }

    @Override
    public boolean isHeldByAWait() {
        return false;
    }

    @Override
    public boolean hasWork() {
        return hasOlderWork() || mayRouteMore();
    }

    @Override
    public boolean hasNewWork() {
        return !untried.isEmpty() || mayRouteMore();
    }

    @Override
    public boolean hasRetry() {
        return !retries.isEmpty();
    }

    @Override
    public boolean hasOlderWork() {
        return !untried.isEmpty() || !retries.isEmpty();
    }

    @Override
    public boolean isTooFarAhead() {
        return unrouted.size() > 0 && !hasClearance();
    }

    @Override
    public void take(TakenRecords target) {
        turn = target.size() == 0 ? (turn + 1) % TURNS : turn;
        if (turn == RETRIES_TURN && target.takesRetries()) {
            takeFrom(retries, target);
        }
        if (target.takesNew()) {
            // Parked keys that catch up keep their lanes full, and would never let the other keys' records be routed.
            if (turn == UNROUTED_TURN && !tracker.parked().isEmpty()) {
                takeUnrouted(target);
            }
            takeFrom(untried, target);
            if (untried.isEmpty()) {
                takeUnrouted(target);
            }
        }
        if (target.takesRetries()) {
            takeFrom(retries, target);
        }
    }

    private void takeUnrouted(TakenRecords target) {
        while (target.room() > 0 && mayRouteMore()) {
            routeCleared(target);
        }
    }

    private void takeFrom(ArrayDeque<Lane> listed, TakenRecords target) {
        for (Lane lane = listed.peek(); lane != null; lane = listed.peek()) {
            if (lane.canStart() && !lane.takeInto(target)) {
                return;
            }
            listed.remove();
            lane.setListed(false);
        }
    }

    private void routeCleared(TakenRecords target) {
        RecordChunk chunk = unrouted.head();
        long cleared = tracker.clearedThrough();
        int from = unrouted.cursor();
        int at = from;
        while (at < chunk.size() && target.room() > 0 && chunk.record(at).offset() <= cleared) {
            QueuedRecord record = chunk.record(at++);
            if (!record.isRouted() && !startAtOnce(record, target)) {
                route(record);
            }
        }
        unrouted.advance(at - from);
    }

    private boolean startAtOnce(QueuedRecord record, TakenRecords target) {
        if (record.state() != QueuedRecord.READY) {
            return false;
        }
        Lane lane = record.keyHash() == KeyHash.NO_KEY ? null : lanes.getOrCreate(record.keyHash());
        if ((lane != null && !lane.isOpenTo(target)) || !target.offer(record)) {
            return false;
        }
        record.markRouted();
        if (lane != null) {
            lane.lend(1, target);
        }
        return true;
    }

    private boolean mayRouteMore() {
        return unrouted.size() > 0 && hasClearance() && mayFailMore.getAsBoolean();
    }

    private boolean hasClearance() {
        if (unrouted.firstOffset() <= tracker.clearedThrough()) {
            return true;
        }
        if (!tracker.clearThrough(unrouted.firstOffset(), histories.size())) {
            return false;
        }
        RecordChunk chunk = unrouted.head();
        int count = Math.min(CLEARING_STEP, chunk.size() - unrouted.cursor());
        while (count > 1
                && !tracker.clearThrough(
                        chunk.record(unrouted.cursor() + count - 1).offset(), histories.size())) {
            count /= 2;
        }
        return true;
    }

    @Override
    public void route(QueuedRecord record) {
        if (record.state() != QueuedRecord.GONE) {
            record.markRouted();
            if (record.keyHash() != KeyHash.NO_KEY) {
                lanes.getOrCreate(record.keyHash()).append(record);
            }
            changed(record);
        }
    }

    @Override
    public void returned(QueuedRecord record) {
        if (record.keyHash() == KeyHash.NO_KEY) {
            listAlone(record, true);
        } else {
            Lane lane = requireNonNull(lanes.get(record.keyHash()));
            lane.takeBack(record);
            review(lane, record.state() == QueuedRecord.READY);
        }
    }

    @Override
    public void changed(QueuedRecord record) {
        if (!record.isRouted()) {
            return;
        }
        if (record.keyHash() == KeyHash.NO_KEY) {
            listAlone(record, false);
        } else {
            review(requireNonNull(lanes.get(record.keyHash())), false);
        }
    }

    private void listAlone(QueuedRecord record, boolean first) {
        if (record.state() == QueuedRecord.READY) {
            Lane lane = new Lane(KeyHash.NO_KEY);
            lane.append(record);
            review(lane, first);
        }
    }

    /** A lane goes first when it gets back a record that a thread took and did not call. */
    private void review(Lane lane, boolean first) {
        if (lane.isUnused()) {
            lanes.remove(lane.keyHash());
        } else if (!lane.isListed() && lane.canStart()) {
            lane.setListed(true);
            if (lane.canRetry()) {
                retries.addLast(lane);
            } else if (first) {
                untried.addFirst(lane);
            } else {
                untried.addLast(lane);
            }
        }
    }

    @Override
    public int waitingWith(long keyHash) {
        Lane lane = lanes.get(keyHash);
        return lane == null ? 0 : lane.waitingCount();
    }

    @Override
    public void purge() {
        for (Lane lane : lanes.all()) {
            lane.purge();
            review(lane, false);
        }
        retries.removeIf(Lane::isUnused);
        untried.removeIf(Lane::isUnused);
    }
}
