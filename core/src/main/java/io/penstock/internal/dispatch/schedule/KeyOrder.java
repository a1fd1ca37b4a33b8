package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.offsets.OffsetTracker;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the records of each key one after another, and those without a key at any time. A key has a lane only while one of
 * its records is taken or waiting, and lanes that can go on come before fresh records, so the oldest work goes first.
 */
final class KeyOrder extends Backlog {

    private static final int STEP = 256;

    /** So many records may always be under way, however little metadata the broker accepts. */
    private static final int LEAST_WINDOW = 64;

    /** So many failing records are enough to notice the end of an outage. */
    private static final int WAITING_IN_OUTAGE = 16;

    /** One key's records. */
    static final class Lane {

        private final @Nullable Long key;
        private @Nullable ArrayDeque<Task> waiting;
        private int taken;
        private long takenBy;

        private Lane(@Nullable Long key) {
            this.key = key;
        }

        private boolean isEmpty() {
            return waiting == null || waiting.isEmpty();
        }

        private ArrayDeque<Task> waiting() {
            if (waiting == null) {
                waiting = new ArrayDeque<>(2);
            }
            return waiting;
        }
    }

    private final Map<Long, Lane> lanes = new HashMap<>();

    /** The lanes with nothing taken and something waiting. */
    private final ArrayDeque<Lane> ready = new ArrayDeque<>();

    private final OffsetTracker tracker;
    private final ClaimMemory memory;
    private final ListenerContext context;

    /** How many fresh tasks of the head chunk are known to fit into a commit's metadata. */
    private int cleared;

    /** Whether one fresh record may start although the circuit breaker is open. */
    private boolean probe;

    KeyOrder(OffsetTracker tracker, ClaimMemory memory, ListenerContext context) {
        this.tracker = tracker;
        this.memory = memory;
        this.context = context;
    }

    @Override
    boolean hasWork() {
        return !ready.isEmpty() || mayTakeFresh();
    }

    @Override
    boolean hasOlderWork() {
        return !ready.isEmpty();
    }

    @Override
    boolean isTooFarAhead() {
        return fresh() > 0 && !hasClearance();
    }

    @Override
    void allowProbe() {
        probe = true;
    }

    @Override
    void take(Run run) {
        int before = run.size();
        while (!ready.isEmpty() && takeLane(ready.element(), run)) {
            ready.remove();
        }
        run.sortBatchFrom(before);
        while (ready.isEmpty() && run.room() > 0 && mayTakeFresh()) {
            Chunk chunk = head();
            int from = cursor();
            int seen = 0;
            int most = isInOutage() ? 1 : cleared;
            probe = false;
            while (seen < most && run.room() > 0) {
                route(chunk.task(from + seen++), run);
            }
            cleared -= seen;
            advance(seen);
        }
    }

    /** Returns false if the run has no room for the lane. */
    private boolean takeLane(Lane lane, Run run) {
        int before = run.size();
        boolean emptied = run.takeFrom(lane.waiting());
        lane.taken = run.size() - before;
        lane.takenBy = run.serial();
        if (emptied && lane.taken == 0) {
            lanes.remove(lane.key);
        }
        return emptied || lane.taken > 0;
    }

    private void route(Task task, Run run) {
        if (task.state != Task.QUEUED) {
            return;
        }
        if (task.keyHash == Task.NO_KEY) {
            run.add(task);
            return;
        }
        Lane lane = lanes.computeIfAbsent(task.keyHash, Lane::new);
        task.lane = lane;
        if (lane.isEmpty() && (lane.taken == 0 || lane.takenBy == run.serial())) {
            lane.taken++;
            lane.takenBy = run.serial();
            run.add(task);
        } else {
            lane.waiting().add(task);
        }
    }

    private boolean mayTakeFresh() {
        return hasClearance() && !memory.isFullOfTrouble() && (probe || !isInOutage());
    }

    /** More records would only fail too. A few must still be tried, in case it is the waiting ones that are bad. */
    private boolean isInOutage() {
        return context.isBreakerOpen() && memory.troubled().size() >= WAITING_IN_OUTAGE;
    }

    private boolean hasClearance() {
        if (cleared == 0 && fresh() > 0) {
            int count = Math.min(STEP, head().size - cursor());
            while (count > 0 && !fitsInCommit(count)) {
                count /= 2;
            }
            cleared = count;
        }
        return cleared > 0;
    }

    private boolean fitsInCommit(int count) {
        int above = fresh() - count;
        return tracker.openCount() - above <= LEAST_WINDOW
                || tracker.mayRunThrough(head().task(cursor() + count - 1).offset, above, context.maxMetadataChars());
    }

    @Override
    void release(Task task) {
        Lane lane = task.lane;
        task.lane = null;
        if (lane != null && --lane.taken == 0) {
            if (lane.isEmpty()) {
                lanes.remove(lane.key);
            } else {
                ready.addLast(lane);
            }
        }
    }

    @Override
    void putBack(Task task) {
        Lane lane = task.lane;
        if (lane == null) {
            lane = new Lane(null);
            lane.taken = 1;
            task.lane = lane;
        }
        lane.waiting().addFirst(task);
        if (--lane.taken == 0) {
            if (task.attempt() == 1) {
                ready.addFirst(lane);
            } else {
                ready.addLast(lane);
            }
        }
    }

    @Override
    void dropOlderAbove(long offset) {
        cleared = 0;
        Stream.concat(lanes.values().stream(), ready.stream())
                .forEach(lane -> lane.waiting().removeIf(task -> task.offset > offset));
        ready.removeIf(Lane::isEmpty);
        lanes.values().removeIf(lane -> lane.taken == 0 && lane.isEmpty());
    }
}
