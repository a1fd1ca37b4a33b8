package io.penstock.internal.dispatch.execute;

/** How a listener's records are finished, beyond its call's return and its stage. */
enum Acknowledging {
    /** The listener takes no acknowledgment. */
    NEVER,
    /** An acknowledgment covers its own call only, and the records that follow wait for it. */
    EACH_CALL,
    /** Delivery goes on without acknowledgments, and each covers all earlier records of its partition. */
    CUMULATIVELY
}
