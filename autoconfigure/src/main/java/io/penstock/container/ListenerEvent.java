package io.penstock.container;

import java.time.Duration;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Application events, for {@code @EventListener} methods. One listener's events come in order, on a thread apart. */
public sealed interface ListenerEvent {

    String listenerId();

    /** These partitions are newly owned. */
    record Assigned(String listenerId, Set<TopicPartition> partitions) implements ListenerEvent {}

    /**
     * These partitions are gone, in a rebalance or at a stop.
     *
     * @param lost whether they went without a hand-over
     */
    record Revoked(String listenerId, Set<TopicPartition> partitions, boolean lost) implements ListenerEvent {}

    /** No record has arrived for {@code idle-event-interval}. Repeated at that interval. */
    record Idle(String listenerId, Duration idleFor, Set<TopicPartition> partitions) implements ListenerEvent {}

    /**
     * A record has been unfinished for {@code stall-timeout}.
     *
     * @param lastError its class and message, or null if no attempt has ended
     */
    record Stalled(
            String listenerId,
            TopicPartition partition,
            long offset,
            int attempts,
            @Nullable String lastError) implements ListenerEvent {}

    /** The listener cannot go on, or its failure policy stopped it. */
    record Died(String listenerId, Throwable cause) implements ListenerEvent {}
}
