package io.penstock.internal.dispatch.history;

/** Whether a trial's listeners have results, and what is promised of them. */
enum Publishing {
    NONE,
    AT_LEAST_ONCE,
    EXACTLY_ONCE
}
