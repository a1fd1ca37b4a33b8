package io.penstock.container;

import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * Controls one listener in this process. Any thread may call these methods. The listener itself may too, but must not
 * wait for their results, because they wait for it.
 */
public interface ListenerContainer {

    String id();

    String groupId();

    /** Starts without waiting for a broker. Does nothing if running; throws IllegalStateException while stopping. */
    void start();

    /** Waits for running calls, commits and leaves the group. The listener can be started again afterwards. */
    CompletableFuture<Void> stop();

    boolean isRunning();

    /** Stops delivery and stays in the group. Holds across rebalances and restarts of the listener. */
    void pause();

    /** Like {@link #pause()} for some partitions, which need not be assigned yet. */
    void pause(Collection<TopicPartition> partitions);

    /** Ends every pause, those of single partitions too. */
    void resume();

    void resume(Collection<TopicPartition> partitions);

    /** Whether the whole listener is paused. */
    boolean isPaused();

    Set<TopicPartition> assignedPartitions();

    /** Moves a partition that this process owns, and gives the new position, which is committed at once. */
    CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target);

    /** Resizes the pool with no rebalance. Throws IllegalStateException in thread-per-consumer. */
    void setWorkers(int workers);

    /** Records a second, or 0 for no limit. */
    void setRateLimit(double recordsPerSecond);

    /**
     * Blocks until the listener has partitions and knows where each starts, so that it gets whatever is sent next.
     *
     * @throws IllegalStateException when the time is up; the message says what is missing
     */
    void awaitAssigned(Duration timeout);

    /**
     * Blocks until all that the listener's partitions hold now is finished and committed.
     *
     * @throws IllegalStateException when the time is up; the message says what is missing
     */
    void awaitCaughtUp(Duration timeout);
}
