package io.penstock.internal.dispatch.produce;

import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** How an attempt at storing results has ended. */
public sealed interface SendOutcome {

    /** Null if the broker has them all, and has committed them if they were in a transaction. */
    @Nullable
    Throwable cause();

    /** Those that need not be sent again although the attempt has failed, compared by identity. */
    default Set<ProducerRecord<byte[], byte[]>> stored() {
        return Set.of();
    }

    /** All went well. */
    record Stored() implements SendOutcome {

        @Override
        public @Nullable Throwable cause() {
            return null;
        }
    }

    /** Nothing was sent, because a topic or the cluster is not available. */
    record NotBegun(Throwable cause) implements SendOutcome {}

    /** They can be sent again. A transaction has been aborted, or can never commit. */
    record Failed(Throwable cause, Set<ProducerRecord<byte[], byte[]>> stored) implements SendOutcome {}

    /** As {@link Failed}, but this result would fail again. */
    record Refused(Throwable cause, ProducerRecord<byte[], byte[]> result, Set<ProducerRecord<byte[], byte[]>> stored)
            implements SendOutcome {}

    /** The commit was asked for, and may or may not have happened. */
    record Unknown(Throwable cause) implements SendOutcome {}
}
