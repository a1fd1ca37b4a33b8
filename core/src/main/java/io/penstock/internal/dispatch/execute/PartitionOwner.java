package io.penstock.internal.dispatch.execute;

import io.penstock.internal.subscription.Position;

/** What work on a partition asks of the member that owns it. These are called under the lock, and must not block. */
public interface PartitionOwner {

    /** Moves the partition's feed, and answers through {@link PartitionWork#continueAt}. */
    void readFrom(Position position);

    /** The log has other records from here on than it had. The work has been retired. */
    void logWasCut(Position position);
}
