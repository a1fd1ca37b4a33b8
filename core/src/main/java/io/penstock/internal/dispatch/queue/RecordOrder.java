package io.penstock.internal.dispatch.queue;

/** Decides which of one partition's records may start. The queue tells it of every change of a record's state. */
interface RecordOrder {

    /** Whether one record that cannot go on holds back the whole partition. */
    boolean isSequential();

    /** Whether no record can start before the wait of one has ended. */
    boolean isHeldByAWait();

    /** Whether {@link #take} might find something. */
    boolean hasWork();

    /** Whether a record that has not failed before might start now. */
    boolean hasNewWork();

    /** Whether a record that has failed before might start now. */
    boolean hasRetry();

    /** Whether a record that has already waited for another, or for a retry, might start now. */
    boolean hasOlderWork();

    /** Whether more records would start, if the commit metadata had room for them. */
    boolean isTooFarAhead();

    /** Adds records while there is room, each after all that it must follow. */
    void take(TakenRecords target);

    /** Gives a record its place at once, ahead of the unrouted ones, none of which may have its key. */
    void route(QueuedRecord record);

    /** The call that had this record has ended, or never began. Several come back in reverse order. */
    void returned(QueuedRecord record);

    /** A record that no call has has become ready, or has been finished. */
    void changed(QueuedRecord record);

    /** How many routed records wait with this key. */
    int waitingWith(long keyHash);

    /** Lets go of all records that have left memory. */
    void purge();
}
