package io.penstock.listener;

/** Which threads call a listener. */
public enum Dispatch {
    /** Each group member has one thread, which calls the listener in offset order. */
    THREAD_PER_CONSUMER,
    /** Group members only route records, and a pool of workers calls the listener. */
    POLL_THEN_THREAD_POOL
}
