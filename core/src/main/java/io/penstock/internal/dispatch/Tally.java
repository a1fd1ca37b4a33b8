package io.penstock.internal.dispatch;

/** What a listener counts, exactly, since it was created. */
public enum Tally {
    /** Records that the listener finished. */
    SUCCEEDED,
    /** Records that a filter kept from it. */
    FILTERED,
    /** Failed attempts at single records. */
    FAILED,
    /** Records whose dead letter the broker has acknowledged. */
    DEAD_LETTERED,
    /** Records skipped by the failure policy or by an operator. */
    SKIPPED,
    /** Offsets that the broker's retention removed unread. */
    EXPIRED,
    /** Records still running, or unacknowledged, when their partition went, because the wait ran out or the member was fenced. */
    ABANDONED,
    /** Records that reached the stall timeout. */
    STALLS,
    /** Results that the broker has stored, and committed if they were part of a transaction. */
    RESULTS,
    /** Transactions that were committed. */
    TRANSACTIONS,
    /** Transactions that were aborted, and whose results are sent again. */
    ABORTS
}
