package io.penstock.internal.dispatch;

import java.time.Duration;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Is told what happens to a listener. The sink in {@link DispatchHooks} is called in order, on a thread that it may block. */
public interface EventSink {

    EventSink NONE = new EventSink() {};

    /** These partitions are newly owned. */
    default void assigned(Set<TopicPartition> partitions) {}

    /** These partitions are gone, also at a stop. They are lost if there was no hand-over. */
    default void revoked(Set<TopicPartition> partitions, boolean lost) {}

    /** No record has arrived for a while. Repeated at the idle event interval. */
    default void idle(Duration idleFor, Set<TopicPartition> partitions) {}

    /** A record has been unfinished for the stall timeout. */
    default void stalled(TopicPartition partition, ListenerStatus.Unfinished record) {}

    /** The listener cannot go on, or its failure policy stopped it. */
    default void died(Throwable cause) {}
}
