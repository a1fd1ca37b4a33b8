package io.penstock.internal.dispatch.outcome;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.RecordHistories;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.EarliestAlarm;
import io.penstock.internal.dispatch.time.Timers;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Ends the waits of one scheduler's records when they are due, and as the circuit breaker allows. Needs the lock. */
public final class RetryTimer {

    private final Clock clock;
    private final CircuitBreaker breaker;
    private final GiveUps giveUps;
    private final EarliestAlarm alarm;
    /** The queues that have a waiting record. */
    private final Set<PartitionQueue> queues = new LinkedHashSet<>();

    public RetryTimer(Clock clock, Timers timers, Executor underLock, CircuitBreaker breaker, GiveUps giveUps) {
        this.clock = clock;
        this.breaker = breaker;
        this.giveUps = giveUps;
        alarm = new EarliestAlarm(clock, timers, underLock, this::endWaits);
    }

    /** For every change of a queue. */
    public void review(PartitionQueue queue) {
        if (queue.histories().anyWaiting() && !queue.isRetired()) {
            queues.add(queue);
            alarm.setFor(queue.histories().nextDue());
        }
    }

    private void endWaits() {
        long now = clock.nanos();
        queues.removeIf(PartitionQueue::isRetired);
        List.copyOf(queues).forEach(queue -> endWaits(queue, now));
        long next = releaseProbes(now);
        queues.removeIf(queue -> !queue.histories().anyWaiting());
        for (PartitionQueue queue : queues) {
            next = Math.min(next, queue.histories().nextDue());
        }
        alarm.setFor(next);
    }

    private void endWaits(PartitionQueue queue, long now) {
        RecordHistories histories = queue.histories();
        for (RecordHistory due = histories.firstDue(now); due != null; due = histories.firstDue(now)) {
            QueuedRecord record = histories.recordOf(due);
            if (due.isBeingGivenUp() && record != null) {
                giveUps.carryOut(new Delivery(queue, record));
            } else if (breaker.isPacing()
                    && !queue.isPaused()
                    && requireNonNull(due.waiting()).probe()) {
                histories.queueAsProbe(due);
            } else {
                queue.wake(due);
            }
        }
    }

    /** Returns when the next probe may go, or {@link Clock#NEVER} if none waits. */
    private long releaseProbes(long now) {
        for (PartitionQueue queue = nextToProbe(); queue != null; queue = nextToProbe()) {
            long allowedAt = breaker.claimRetryProbe(now);
            if (allowedAt > now) {
                return allowedAt;
            }
            queue.wake(requireNonNull(queue.histories().firstProbe()));
        }
        return Clock.NEVER;
    }

    private @Nullable PartitionQueue nextToProbe() {
        PartitionQueue best = null;
        long earliest = Clock.NEVER;
        for (PartitionQueue queue : queues) {
            RecordHistory probe = queue.histories().firstProbe();
            if (probe != null && probe.dueAt() < earliest) {
                best = queue;
                earliest = probe.dueAt();
            }
        }
        return best;
    }
}
