package io.penstock.internal.dispatch.schedule;

import org.jspecify.annotations.Nullable;

/** The threads that call the listener for one scheduler. Its methods are called under the scheduler's lock. */
interface Crew {

    /** Whether one more run may start. */
    boolean hasCapacity();

    /** A run could start. Returns what wakes a thread for it, to be run once the lock is free, or null. */
    @Nullable
    Runnable recruit();

    /** A run with several calls has started. */
    default void longRunStarted() {}

    /** Ends the threads once their calls have returned. */
    default void disband() {}
}
