package io.penstock.internal.dispatch.outcome;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.queue.GiveUpRequest;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.GrowingDelay;
import io.penstock.listener.OnFailure;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends records that will not succeed, by skipping them or by sending their dead letters. Needs the scheduler's lock. */
public final class GiveUps {

    private static final Logger LOG = LoggerFactory.getLogger(GiveUps.class);
    private static final GrowingDelay RESEND = GrowingDelay.doubling(Duration.ofMillis(250), Duration.ofSeconds(8));

    /** Each such record takes room in the commit metadata until the records before it are finished. */
    private static final int MAX_OUT_OF_TURN = 32;

    private final String listenerId;
    private final Publisher publisher;
    private final Tallies tallies;
    private final Clock clock;
    private final Executor laterUnderLock;

    /** The executor brings the publisher's answers back under the scheduler's lock. */
    public GiveUps(String listenerId, Publisher publisher, Tallies tallies, Clock clock, Executor laterUnderLock) {
        this.listenerId = listenerId;
        this.publisher = publisher;
        this.tallies = tallies;
        this.clock = clock;
        this.laterUnderLock = laterUnderLock;
    }

    void skip(Delivery delivery) {
        end(delivery, Tally.SKIPPED, List.of());
    }

    void deadLetter(Delivery delivery, FailureDescription diagnosis) {
        QueuedRecord record = delivery.record();
        delivery.queue().beginLetter(record, diagnosis);
        publisher
                .sendLetter(record.block(), record.index(), record.info(record.attempt() - 1), diagnosis)
                .whenComplete((unsent, error) -> laterUnderLock.execute(() -> {
                    if (error == null) {
                        end(delivery, Tally.DEAD_LETTERED, unsent);
                    } else {
                        refused(delivery, Causes.unwrap(error));
                    }
                }));
    }

    private void refused(Delivery delivery, Throwable error) {
        RecordHistory history = requireNonNull(delivery.record().history());
        GiveUpRequest request = history.request();
        if (request != null && request.action() == OnFailure.SKIP) {
            skip(delivery);
        } else if (!delivery.queue().isClosed()) {
            String problem = ListenerStatus.ErrorSummary.of(error).message();
            long nextTryAt =
                    clock.nanos() + RESEND.after(history.countFailedSend()).toNanos();
            delivery.queue().letterRefused(delivery.record(), problem, nextTryAt);
            if (request != null) {
                request.failed(problem, error);
            }
        }
    }

    private void end(Delivery delivery, Tally tally, List<ProducerRecord<byte[], byte[]>> unsent) {
        tallies.add(tally, 1);
        delivery.queue().giveUp(delivery.record(), unsent);
    }

    /** Goes on with giving up a record that no call has: as an operator has asked, or by sending its letter again. */
    void carryOut(Delivery delivery) {
        RecordHistory history = requireNonNull(delivery.record().history());
        GiveUpRequest request = history.request();
        FailureDescription diagnosis = history.diagnosis();
        if (request != null && request.action() == OnFailure.SKIP) {
            skip(delivery);
        } else {
            deadLetter(delivery, diagnosis == null ? FailureDescription.byOperator(history.lastError()) : diagnosis);
        }
    }

    /**
     * An operator gives up one record. If a call has it, the request waits for that call's end, and fails if the call
     * succeeds.
     */
    public CompletableFuture<Void> request(PartitionQueue queue, long offset, OnFailure action) {
        QueuedRecord record = queue.find(offset);
        RecordHistory history = queue.histories().at(offset);
        boolean unacknowledged = queue.acknowledgments().isMissing(offset);
        String name = queue.nameOf(offset);
        if (queue.isRetired() || (record == null && !unacknowledged && (history == null || history.failures() == 0))) {
            throw new IllegalArgumentException(name + " is not among the records that are read and unfinished");
        }
        if (unacknowledged && action == OnFailure.DEAD_LETTER) {
            throw new IllegalStateException(
                    name + " only lacks its acknowledgment, and its bytes are gone; skip it instead");
        }
        if (record != null && queue.outOfTurnCount() >= MAX_OUT_OF_TURN && queue.isBehindItsKey(record)) {
            throw new IllegalStateException(name + " waits behind an earlier record of its key, and " + MAX_OUT_OF_TURN
                    + " such records have been given up already; give up the earlier record first");
        }
        LOG.warn("[{}] An operator gives up {}: {}", listenerId, name, action);
        if (unacknowledged) {
            tallies.add(Tally.SKIPPED, 1);
            queue.skipUnacknowledged(offset);
            return CompletableFuture.completedFuture(null);
        }
        GiveUpRequest earlier = history == null ? null : history.request();
        CompletableFuture<Void> answer =
                earlier == null || earlier.answer().isDone() ? new CompletableFuture<>() : earlier.answer();
        RecordHistory requested = queue.request(offset, new GiveUpRequest(action, clock.nanos(), answer));
        if (record == null) {
            queue.wake(requested);
        } else if (!record.isInCall() && !record.isBeingSent()) {
            carryOut(new Delivery(queue, record));
        }
        return answer;
    }
}
