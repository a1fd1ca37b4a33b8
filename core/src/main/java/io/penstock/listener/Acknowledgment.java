package io.penstock.listener;

/**
 * A listener parameter that keeps a record, or a batch, unfinished until the listener says otherwise.
 *
 * <p>In the pool it covers the records of its own call, and the next record of the same key waits for it. In {@link
 * Dispatch#THREAD_PER_CONSUMER} delivery goes on, and it also covers all earlier records of the same partition.
 */
@FunctionalInterface
public interface Acknowledgment {

    /** Any thread may call this. It does nothing a second time, or once the partition has gone to another member. */
    void acknowledge();
}
