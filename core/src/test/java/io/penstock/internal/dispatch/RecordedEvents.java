package io.penstock.internal.dispatch;

import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.TopicPartition;

/** Keeps what a listener has reported, by kind. */
final class RecordedEvents implements EventSink {

    final Queue<Set<TopicPartition>> assigned = new ConcurrentLinkedQueue<>();
    final Queue<Set<TopicPartition>> revoked = new ConcurrentLinkedQueue<>();
    final Queue<Set<TopicPartition>> idle = new ConcurrentLinkedQueue<>();
    final Queue<ListenerStatus.Unfinished> stalled = new ConcurrentLinkedQueue<>();
    final Queue<Throwable> died = new ConcurrentLinkedQueue<>();

    private final Runnable afterEach;

    RecordedEvents(Runnable afterEach) {
        this.afterEach = afterEach;
    }

    @Override
    public void assigned(Set<TopicPartition> partitions) {
        assigned.add(partitions);
        afterEach.run();
    }

    @Override
    public void revoked(Set<TopicPartition> partitions, boolean lost) {
        revoked.add(partitions);
        afterEach.run();
    }

    @Override
    public void idle(Duration idleFor, Set<TopicPartition> partitions) {
        idle.add(partitions);
        afterEach.run();
    }

    @Override
    public void stalled(TopicPartition partition, ListenerStatus.Unfinished record) {
        stalled.add(record);
        afterEach.run();
    }

    @Override
    public void died(Throwable cause) {
        died.add(cause);
        afterEach.run();
    }
}
