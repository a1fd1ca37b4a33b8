package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.queue.GiveUpRequest;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.time.Clock;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls that have returned and still lack their stage or their acknowledgment. Needs the scheduler's lock. */
public final class OpenCalls {

    private static final Logger LOG = LoggerFactory.getLogger(OpenCalls.class);

    /** An open call cannot be interrupted, so an operator's request waits this long for it to end by itself. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final String listenerId;
    private final Outcomes outcomes;
    private final Tallies tallies;
    private final Set<OpenCall> calls = new LinkedHashSet<>();
    private int occupiedWorkers;
    private int occupiedByRetries;

    /** One of them. Only {@link OpenCalls} looks inside. */
    public static final class OpenCall {

        private final long beganAt;
        private final boolean interrupted;
        private final boolean retry;
        /** Those that still wait for it. */
        private List<Delivery> deliveries;
        /** Whether it counts against {@code workers}: a stage does, a missing acknowledgment does not. */
        private boolean occupiesAWorker;

        private OpenCall(List<Delivery> deliveries, long beganAt, boolean interrupted) {
            this.deliveries = deliveries;
            this.beganAt = beganAt;
            this.interrupted = interrupted;
            retry = deliveries.get(0).record().attempt() > 1;
        }
    }

    public OpenCalls(String listenerId, Outcomes outcomes, Tallies tallies) {
        this.listenerId = listenerId;
        this.outcomes = outcomes;
        this.tallies = tallies;
    }

    public int occupiedWorkers() {
        return occupiedWorkers;
    }

    public int occupiedByRetries() {
        return occupiedByRetries;
    }

    public OpenCall add(List<Delivery> deliveries, long beganAt, boolean hasStage, boolean interrupted) {
        OpenCall call = new OpenCall(deliveries, beganAt, interrupted);
        call.occupiesAWorker = hasStage;
        occupiedWorkers += hasStage ? 1 : 0;
        occupiedByRetries += hasStage && call.retry ? 1 : 0;
        calls.add(call);
        boolean anyClosed = false;
        for (Delivery delivery : deliveries) {
            delivery.queue().suspend(delivery.record());
            anyClosed |= delivery.queue().isClosed();
        }
        if (anyClosed) {
            forget(call, delivery -> delivery.queue().isClosed());
        }
        return call;
    }

    /** Its stage has completed, and only its acknowledgment is missing. */
    public void freeWorker(OpenCall call) {
        occupiedWorkers -= call.occupiesAWorker ? 1 : 0;
        occupiedByRetries -= call.occupiesAWorker && call.retry ? 1 : 0;
        call.occupiesAWorker = false;
    }

    /** Its stage has completed with these results, which are sent if the call ends well. */
    public void setResults(OpenCall call, List<ProducerRecord<byte[], byte[]>> results) {
        if (!call.deliveries.isEmpty()) {
            call.deliveries.get(0).record().setResults(results);
        }
    }

    public void ended(OpenCall call, @Nullable CallFailure failure) {
        List<Delivery> deliveries = call.deliveries;
        remove(call);
        if (failure != null) {
            outcomes.failed(deliveries, failure);
        } else if (call.interrupted) {
            outcomes.returnedAfterAnInterrupt(deliveries, call.beganAt);
        } else {
            for (Delivery delivery : deliveries) {
                outcomes.succeeded(delivery, call.beganAt);
            }
        }
    }

    /** Nobody waits for this queue's calls any more. */
    public void forget(PartitionQueue queue) {
        List.copyOf(calls).forEach(call -> forget(call, delivery -> delivery.queue() == queue));
    }

    private void forget(OpenCall call, Predicate<Delivery> which) {
        call.deliveries = call.deliveries.stream().filter(which.negate()).toList();
        if (call.deliveries.isEmpty()) {
            remove(call);
        }
    }

    private void remove(OpenCall call) {
        call.deliveries = List.of();
        freeWorker(call);
        calls.remove(call);
    }

    /** For every tick: notes the calls that began before this time as slow, and stops waiting where an operator has. */
    public void review(long slowBefore, long now) {
        for (OpenCall call : List.copyOf(calls)) {
            for (Delivery delivery : call.deliveries) {
                if (call.deliveries.isEmpty()) {
                    break;
                }
                GiveUpRequest request = delivery.record().request();
                if (request != null && now - request.madeAt() >= GRACE_NANOS) {
                    abandon(call, delivery);
                } else if (call.beganAt <= slowBefore) {
                    delivery.queue().noteSlow(delivery.record(), call.beganAt);
                }
            }
        }
    }

    private void abandon(OpenCall call, Delivery delivery) {
        LOG.warn(
                "[{}] The call for {} is still open and is given up all the same. Its work may yet be done, beside the "
                        + "next record of its key",
                listenerId,
                delivery.queue().nameOf(delivery.record().offset()));
        tallies.add(Tally.ABANDONED, 1);
        // A batch's results cannot be split, so its other records run again.
        List<Delivery> ending = delivery.queue().publishes() ? call.deliveries : List.of(delivery);
        forget(call, ending::contains);
        for (int i = ending.size() - 1; i >= 0; i--) {
            outcomes.putBack(ending.get(i));
        }
    }

    /** When the open call that has this record began, or {@link Clock#NEVER}. */
    public long beganAt(QueuedRecord record) {
        return calls.stream()
                .filter(call -> call.deliveries.stream().anyMatch(delivery -> delivery.record() == record))
                .mapToLong(call -> call.beganAt)
                .findAny()
                .orElse(Clock.NEVER);
    }
}
