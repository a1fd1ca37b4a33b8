package io.penstock.internal.dispatch.history;

/** The ways in which a history can break a promise. */
enum Violation {
    LOST,
    WRONGLY_DEAD_LETTERED,
    ABORTED_DELIVERED,
    OUT_OF_ORDER,
    OVERLAP,
    COMMIT_PAST_UNFINISHED,
    REPEAT,
    LATE,
    SILENT_STALL
}
