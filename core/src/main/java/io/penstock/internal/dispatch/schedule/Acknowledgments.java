package io.penstock.internal.dispatch.schedule;

import io.penstock.listener.Acknowledgment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * One partition's acknowledgments in thread-per-consumer, where each covers all earlier records. A delivered record keeps
 * only its offset open, so a listener may acknowledge as rarely as it likes without filling the buffer.
 */
final class Acknowledgments {

    private final Claim claim;
    private long deliveredThrough = -1;
    private long acknowledgedThrough = -1;
    private boolean missing;

    /** When the oldest missing one became the oldest. */
    private long missingSince;

    Acknowledgments(Claim claim) {
        this.claim = claim;
    }

    /** For one call, whose tasks are in offset order within each partition. Needs no lock. */
    static Acknowledgment covering(IntFunction<Task> tasks, int size) {
        if (size == 1) {
            Task task = tasks.apply(0);
            Acknowledgments target = task.chunk.claim().acknowledgments;
            long offset = task.offset;
            return () -> target.acknowledge(offset);
        }
        Map<Acknowledgments, Long> highest = new HashMap<>();
        for (int i = 0; i < size; i++) {
            Task task = tasks.apply(i);
            if (i == size - 1 || tasks.apply(i + 1).chunk != task.chunk) {
                highest.put(task.chunk.claim().acknowledgments, task.offset);
            }
        }
        return () -> highest.forEach(Acknowledgments::acknowledge);
    }

    private void acknowledge(long offset) {
        claim.scheduler.locked(() -> {
            acknowledgedThrough = Math.max(acknowledgedThrough, offset);
            // A call that has not been harvested yet is covered when it is.
            if (missing) {
                claim.scheduler.outcomes.moved(claim);
            }
        });
    }

    void delivered(long offset) {
        deliveredThrough = offset;
    }

    void apply() {
        long through = Math.min(acknowledgedThrough, deliveredThrough);
        // Delivery passes over a queued record that an operator has given up, but its dead letter may not be stored
        // yet.
        for (Task task : claim.memory.troubled()) {
            through = Math.min(through, task.offset - 1);
        }
        boolean moved = !claim.closed && claim.tracker.finishThrough(through);
        boolean wasMissing = missing;
        missing = claim.tracker.finishedOffset() <= deliveredThrough;
        if (missing && (moved || !wasMissing)) {
            missingSince = System.nanoTime();
        }
    }

    long deliveredThrough() {
        return deliveredThrough;
    }

    boolean areMissing() {
        return missing;
    }

    long missingSince() {
        return missingSince;
    }
}
