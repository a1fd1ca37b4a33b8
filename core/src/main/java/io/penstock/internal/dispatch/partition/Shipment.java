package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.PartitionResults;
import io.penstock.internal.dispatch.produce.SendOutcome;
import io.penstock.internal.support.Causes;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** The results of several partitions that are sent in one attempt. Owned by the control thread. */
final class Shipment {

    private final List<Parcel> parcels = new ArrayList<>();
    private final List<ProducerRecord<byte[], byte[]>> results = new ArrayList<>();

    /** One partition's part, which is the results from one place in the list up to another. */
    private record Parcel(PartitionAssignment assignment, PartitionResults outbox, int from, int to) {}

    /** The results must be those that the assignment's outbox has sealed. */
    void add(PartitionAssignment assignment, List<ProducerRecord<byte[], byte[]>> sealed) {
        parcels.add(new Parcel(assignment, assignment.results(), results.size(), results.size() + sealed.size()));
        results.addAll(sealed);
    }

    List<ProducerRecord<byte[], byte[]>> results() {
        return results;
    }

    /**
     * Tells the outboxes how the attempt has ended. The record of a refused result is finished already, so its partition
     * goes back to its last commit, and the record fails when it comes again.
     *
     * @return null after a success, and otherwise the failure with its cause
     */
    @Nullable
    String end(SendOutcome outcome, String failure) {
        Throwable cause = outcome.cause();
        if (cause == null) {
            parcels.forEach(parcel -> parcel.outbox().stored());
            return null;
        }
        String problem = failure + ": " + Causes.describe(cause);
        for (Parcel parcel : parcels) {
            parcel.outbox().failed(problem, outcome.stored());
            if (outcome instanceof SendOutcome.Refused refused && holds(parcel, refused.result())) {
                parcel.assignment().restartFromLastCommit(Causes.describe(cause));
            }
        }
        return problem;
    }

    private boolean holds(Parcel parcel, ProducerRecord<byte[], byte[]> result) {
        return results.subList(parcel.from(), parcel.to()).stream().anyMatch(each -> each == result);
    }
}
