package io.penstock.autoconfigure.internal.container;

import io.penstock.container.ListenerEvent;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerStatus;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Makes the {@link ListenerEvent}s of one listener. Core cannot, because their package needs Spring. */
record ListenerEventSink(String id, Consumer<ListenerEvent> publisher) implements EventSink {

    @Override
    public void assigned(Set<TopicPartition> partitions) {
        publisher.accept(new ListenerEvent.Assigned(id, partitions));
    }

    @Override
    public void revoked(Set<TopicPartition> partitions, boolean lost) {
        publisher.accept(new ListenerEvent.Revoked(id, partitions, lost));
    }

    @Override
    public void idle(Duration idleFor, Set<TopicPartition> partitions) {
        publisher.accept(new ListenerEvent.Idle(id, idleFor, partitions));
    }

    @Override
    public void stalled(TopicPartition partition, ListenerStatus.Unfinished record) {
        publisher.accept(new ListenerEvent.Stalled(
                id, partition, record.offset(), record.attempts(), Objects.toString(record.lastError(), null)));
    }

    @Override
    public void died(Throwable cause) {
        publisher.accept(new ListenerEvent.Died(id, cause));
    }
}
