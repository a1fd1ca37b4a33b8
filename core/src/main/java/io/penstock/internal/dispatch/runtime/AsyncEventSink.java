package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.support.Causes;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Executor;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes events on to another thread, so that slow application code cannot hold up dispatch. Safe on any thread. */
record AsyncEventSink(String listenerId, EventSink target, Executor eventThread) implements EventSink {

    private static final Logger LOG = LoggerFactory.getLogger(AsyncEventSink.class);

    @Override
    public void assigned(Set<TopicPartition> partitions) {
        pass("Assigned", () -> target.assigned(partitions));
    }

    @Override
    public void revoked(Set<TopicPartition> partitions, boolean lost) {
        pass("Revoked", () -> target.revoked(partitions, lost));
    }

    @Override
    public void idle(Duration idleFor, Set<TopicPartition> partitions) {
        pass("Idle", () -> target.idle(idleFor, partitions));
    }

    @Override
    public void stalled(TopicPartition partition, ListenerStatus.Unfinished record) {
        pass("Stalled", () -> target.stalled(partition, record));
    }

    @Override
    public void died(Throwable cause) {
        pass("Died", () -> target.died(cause));
    }

    private void pass(String event, Runnable call) {
        eventThread.execute(() -> {
            try {
                call.run();
            } catch (Throwable e) {
                LOG.error("[{}] An event listener failed on {}", listenerId, event, Causes.printable(e));
            }
        });
    }
}
