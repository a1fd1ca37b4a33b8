package io.penstock.listener;

/** What becomes of a record whose listener failed. */
public enum OnFailure {
    /** Call the listener again after a delay. */
    RETRY,
    /** Copy the record to the dead-letter topic, and go on once the broker has it. */
    DEAD_LETTER,
    /** Log the record's place, and go on. */
    SKIP,
    /** Stop the listener, with the record uncommitted. */
    STOP
}
