package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.listener.RecordInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call as the judge sees it. It refers to no record in memory, so it can be read without the lock.
 *
 * @param record null if the call had several
 * @param judgedFrom a success of a call that began after this time shows that the fault lies with the record
 */
public record Attempt(@Nullable RecordInfo record, long beganAt, long judgedFrom) {

    /** Needs the lock. */
    public static Attempt of(List<Delivery> deliveries, long beganAt) {
        if (deliveries.size() != 1) {
            return new Attempt(null, beganAt, beganAt);
        }
        QueuedRecord record = deliveries.get(0).record();
        RecordHistory history = record.history();
        long own = history == null || history.lastError() == null ? beganAt : history.judgedFrom();
        long ofItsKey = deliveries.get(0).queue().failingKeys().since(record);
        return new Attempt(record.info(record.attempt()), beganAt, Math.min(own, ofItsKey));
    }
}
