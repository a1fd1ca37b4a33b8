package io.penstock.internal.dispatch.execute;

import io.penstock.internal.subscription.Position;

/** What work on a partition asks of the member that owns it. These are called under the lock, and must not block. */
public interface PartitionOwner {

    /** Moves the partition's feed, and answers through {@link PartitionWork#continueAt}. */
    void readFrom(Position position);

    /** This offset was to be read again and is out of range. Answers through {@link PartitionWork#logStartsAt}. */
    void findLogStart(long abandoned);

    /** So many offsets have been removed from the log, or passed by a reset, before they were finished. */
    void expired(long offsets);

    /** The log has other records from here on than it had. The work has been retired. */
    void logWasCut(Position position);
}
