package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.queue.RecordHistory;
import org.apache.kafka.common.KafkaException;

/** What is to become of a record that has failed alone. */
public sealed interface Verdict {

    /**
     * It is tried again.
     *
     * @param kept whether it was to be given up, and is kept because an outage may be to blame
     */
    record Retry(RecordHistory.Wait next, boolean kept) implements Verdict {}

    /** It is passed over. */
    record Skip() implements Verdict {}

    /** It is copied to the dead-letter topic. */
    record DeadLetter(FailureDescription diagnosis) implements Verdict {}

    /** The listener stops, and leaves it uncommitted. */
    record Stop(KafkaException cause) implements Verdict {}
}
