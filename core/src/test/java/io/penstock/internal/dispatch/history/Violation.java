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
    SILENT_STALL,
    /** A record has neither a dead letter nor all results of one call. */
    RESULT_LOST,
    RESULT_REPEATED,
    /** Also said of dead letters. */
    RESULT_OUT_OF_ORDER,
    /** Its call failed or was cut off. */
    RESULT_WITHOUT_SUCCESS,
    DEAD_LETTER_REPEATED
}
