package io.penstock.internal.dispatch.outcome;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.StopSwitch;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.TakenRecords;
import java.util.List;

/** Moves records on when their calls end: to their finish, back into their queue, or towards a retry. Needs the lock. */
public final class Outcomes {

    private final GiveUps giveUps;
    private final CircuitBreaker breaker;
    private final Tallies tallies;
    private final StopSwitch stopSwitch;
    private final boolean awaitsAcknowledgments;

    /** The last argument says whether delivered records stay unfinished until a later acknowledgment covers them. */
    public Outcomes(
            GiveUps giveUps,
            CircuitBreaker breaker,
            Tallies tallies,
            StopSwitch stopSwitch,
            boolean awaitsAcknowledgments) {
        this.giveUps = giveUps;
        this.breaker = breaker;
        this.tallies = tallies;
        this.stopSwitch = stopSwitch;
        this.awaitsAcknowledgments = awaitsAcknowledgments;
    }

    /** The calls for these records of one queue have succeeded. The first of them began at this time. */
    public void succeeded(PartitionQueue queue, TakenRecords records, int from, int to, long beganAt) {
        int filtered = records.countFiltered(from, to);
        tallies.add(Tally.SUCCEEDED, to - from - filtered);
        tallies.add(Tally.FILTERED, filtered);
        if (filtered < to - from) {
            breaker.succeeded(beganAt);
        }
        queue.succeeded(records, from, to, awaitsAcknowledgments);
    }

    void succeeded(Delivery delivery, long beganAt) {
        succeeded(delivery.queue(), TakenRecords.of(delivery.record()), 0, 1, beganAt);
    }

    /**
     * A call has returned normally after it was interrupted, which may have cut its work short. So its records run again,
     * but for one that an operator wanted gone: a letter for a call that did its work would have it done twice.
     */
    public void returnedAfterAnInterrupt(List<Delivery> deliveries, long beganAt) {
        for (int i = deliveries.size() - 1; i >= 0; i--) {
            Delivery delivery = deliveries.get(i);
            // A batch's results cannot be split, so none of its records can succeed alone.
            boolean inseparable = deliveries.size() > 1 && delivery.queue().publishes();
            if (inseparable || delivery.record().request() == null) {
                putBack(delivery);
            } else if (awaitsAcknowledgments) {
                // Counting it as delivered would let an acknowledgment cover the earlier records, which run again.
                tallies.add(Tally.SUCCEEDED, 1);
                delivery.queue().succeeded(TakenRecords.of(delivery.record()), 0, 1, false);
            } else {
                succeeded(delivery, beganAt);
            }
        }
    }

    /** The record was taken, and its call never began or proves nothing. */
    public void putBack(Delivery delivery) {
        if (delivery.record().request() == null || delivery.queue().isClosed()) {
            delivery.queue().putBack(delivery.record());
        } else {
            giveUps.carryOut(delivery);
        }
    }

    /** Without a culprit, the records come back in batches of half the size, which is not counted as an attempt. */
    public void failed(List<Delivery> deliveries, CallFailure failure) {
        QueuedRecord culprit = failure.culprit();
        for (int i = deliveries.size() - 1; i >= 0; i--) {
            Delivery delivery = deliveries.get(i);
            boolean alone = deliveries.size() == 1 && delivery.record() == culprit;
            tallies.add(Tally.FAILED, alone ? 1 : 0);
            if (delivery.queue().isClosed()) {
                continue;
            }
            if (culprit == null || delivery.record() == culprit) {
                int nextBatchLimit = culprit == null ? (deliveries.size() + 1) / 2 : 1;
                delivery.queue()
                        .noteFailure(delivery.record(), failure.beganAt(), failure.error(), nextBatchLimit, alone);
            }
            if (alone && failure.verdict() != null && delivery.record().request() == null) {
                follow(delivery, failure.verdict(), failure.beganAt());
            } else {
                putBack(delivery);
            }
        }
    }

    private void follow(Delivery delivery, Verdict verdict, long beganAt) {
        if (verdict instanceof Verdict.Retry retry) {
            if (retry.kept()) {
                requireNonNull(delivery.record().history()).judgeFrom(beganAt);
            }
            delivery.queue().await(delivery.record(), retry.next());
        } else if (verdict instanceof Verdict.DeadLetter letter) {
            giveUps.deadLetter(delivery, letter.diagnosis());
        } else if (verdict instanceof Verdict.Stop stop) {
            stopSwitch.die(stop.cause());
            putBack(delivery);
        } else {
            giveUps.skip(delivery);
        }
    }
}
