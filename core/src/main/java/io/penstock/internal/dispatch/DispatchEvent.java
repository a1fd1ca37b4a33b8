package io.penstock.internal.dispatch;

import java.time.Duration;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Something that happened to a listener. Events arrive in order, on a thread that may be blocked. */
public sealed interface DispatchEvent {

    /** These partitions are newly owned. */
    record Assigned(Set<TopicPartition> partitions) implements DispatchEvent {}

    /**
     * These partitions are gone, also at a stop.
     *
     * @param lost whether that happened without a hand-over
     */
    record Revoked(Set<TopicPartition> partitions, boolean lost) implements DispatchEvent {}

    /** No record has arrived for a while. Repeated at the idle event interval. */
    record Idle(Duration idleFor, Set<TopicPartition> partitions) implements DispatchEvent {}

    /** A record has been unfinished for the stall timeout. */
    record Stalled(TopicPartition partition, ListenerStatus.Unfinished record) implements DispatchEvent {}

    /** The listener cannot go on, or its failure policy stopped it. */
    record Died(Throwable cause) implements DispatchEvent {}
}
