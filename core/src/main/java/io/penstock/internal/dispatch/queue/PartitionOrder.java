package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.KeyHash;

/** Runs a partition's records one after another. */
final class PartitionOrder implements RecordOrder {

    private final UnroutedRecords unrouted;
    private final Lane lane = new Lane(KeyHash.NO_KEY);

    PartitionOrder(UnroutedRecords unrouted) {
        this.unrouted = unrouted;
    }

    @Override
    public boolean isSequential() {
        return true;
    }

    @Override
    public boolean isHeldByAWait() {
        return lane.isHeldByAWait();
    }

    @Override
    public boolean hasWork() {
        return lane.canStart() || (unrouted.size() > 0 && lane.isUnused());
    }

    @Override
    public boolean hasNewWork() {
        return hasWork() && !hasRetry();
    }

    @Override
    public boolean hasRetry() {
        return lane.canRetry();
    }

    @Override
    public boolean hasOlderWork() {
        return lane.canStart();
    }

    @Override
    public boolean isTooFarAhead() {
        return false;
    }

    @Override
    public void take(TakenRecords target) {
        if (lane.canRetry() ? target.takesRetries() : lane.canStart() && target.takesNew()) {
            lane.takeInto(target);
        }
        while (target.takesNew() && unrouted.size() > 0 && target.room() > 0 && lane.isOpenTo(target)) {
            RecordChunk chunk = unrouted.head();
            int from = unrouted.cursor();
            if (chunk.isUniform()) {
                int count = Math.min(target.room(), chunk.size() - from);
                target.addAll(chunk, from, count);
                lane.lend(count, target);
                unrouted.advance(count);
            } else {
                route(chunk.record(from));
                lane.takeInto(target);
                unrouted.advance(1);
            }
        }
    }

    @Override
    public void route(QueuedRecord record) {
        if (record.state() != QueuedRecord.GONE) {
            record.markRouted();
            lane.append(record);
        }
    }

    @Override
    public void returned(QueuedRecord record) {
        lane.takeBack(record);
    }

    /** So many records have been finished by their calls. That says as much as {@link #returned} for each. */
    void finished(int records) {
        lane.takeBackFinished(records);
    }

    @Override
    public void changed(QueuedRecord record) {
        // The lane looks at the state of its head whenever it is asked.
    }

    @Override
    public int waitingWith(long keyHash) {
        return lane.waitingCount();
    }

    @Override
    public void purge() {
        lane.purge();
    }
}
