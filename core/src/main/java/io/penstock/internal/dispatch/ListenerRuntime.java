package io.penstock.internal.dispatch;

import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * One listener at work. Any thread may call these methods, a listener's own too, though it must not wait there for the
 * futures. A future fails with {@link IllegalArgumentException} when the request names something that this process does
 * not have, and with {@link IllegalStateException} when it does not fit the listener's state.
 */
public interface ListenerRuntime {

    DispatchSettings settings();

    /**
     * Starts the threads without waiting for a broker; does nothing if running. Pauses, counts and changed limits carry
     * over from an earlier run. Throws what the Kafka properties deserve, and IllegalStateException while stopping.
     */
    void start();

    /** Waits for running calls up to the shutdown wait, commits and leaves the group. Always completes normally. */
    CompletableFuture<Void> stop();

    ListenerStatus.State state();

    /** No new call starts once this returns, but for one that a thread has already picked. Also works before a start. */
    void pause();

    /** Ends every pause, those of single partitions too. */
    void resume();

    /** Holds across rebalances, and for partitions that are assigned only later. */
    void pause(Collection<TopicPartition> partitions);

    void resume(Collection<TopicPartition> partitions);

    /**
     * Moves an owned partition. Its queued records are dropped and its running calls are awaited. An offset outside the
     * log is refused.
     *
     * @return the new position, which is committed at once
     */
    CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target);

    /**
     * Gives up one unfinished record. If a call for it is running, its thread is interrupted, and the record is given up
     * when that call fails. If the call succeeds, so has the record, and the future fails with IllegalStateException.
     */
    CompletableFuture<Void> skip(TopicPartition partition, long offset);

    /** Like {@link #skip}, but completes once the broker has the record's dead letter. */
    CompletableFuture<Void> deadLetter(TopicPartition partition, long offset);

    /**
     * Delivers this listener's dead letters to it again, up to the present end of the dead-letter topics. Progress is
     * committed under a group of its own, so no letter is replayed twice. One that fails again becomes a new letter.
     */
    CompletableFuture<Replayed> replayDeadLetters();

    /** Resizes the pool. Throws IllegalStateException in thread-per-consumer. */
    void setWorkers(int workers);

    /** Records a second, or 0 for no limit. */
    void setRateLimit(double recordsPerSecond);

    /**
     * Completes when every member has joined and knows the position of each of its partitions, and there is at least one
     * partition. Fails with {@link java.util.concurrent.TimeoutException}, whose message says what is missing.
     */
    CompletableFuture<Void> awaitAssigned(Duration timeout);

    /** Like {@link #awaitAssigned}, and then until all that those partitions hold now is finished and committed. */
    CompletableFuture<Void> awaitCaughtUp(Duration timeout);

    /** Answers at once, whatever the listener is doing. Takes time in proportion to the partitions. */
    ListenerStatus status();

    long count(Tally tally);

    /** The result of a replay. */
    record Replayed(long succeeded, long failedAgain) {}
}
