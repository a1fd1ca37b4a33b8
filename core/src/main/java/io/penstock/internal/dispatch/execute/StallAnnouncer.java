package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tally;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs, counts and publishes each stall once. The control thread owns it, and any thread may read {@link #current}. */
final class StallAnnouncer {

    private static final Logger LOG = LoggerFactory.getLogger(StallAnnouncer.class);

    private final DispatchContext context;
    private volatile Map<TopicPartition, ListenerStatus.Unfinished> current = Map.of();

    StallAnnouncer(DispatchContext context) {
        this.context = context;
    }

    Map<TopicPartition, ListenerStatus.Unfinished> current() {
        return current;
    }

    void announce(Map<TopicPartition, ListenerStatus.Unfinished> found) {
        Map<TopicPartition, ListenerStatus.Unfinished> before = current;
        current = found;
        found.forEach((partition, record) -> {
            ListenerStatus.Unfinished known = before.get(partition);
            if (known == null || known.offset() != record.offset()) {
                LOG.warn(
                        "[{}] Stalled: topic {}, partition {}, offset {} is unfinished after {} ms and {} attempts; last error: {}",
                        context.id(),
                        partition.topic(),
                        partition.partition(),
                        record.offset(),
                        record.sinceFirstAttempt().toMillis(),
                        record.attempts(),
                        Objects.toString(record.lastError(), "none"));
                context.tallies().add(Tally.STALLS, 1);
                context.events().stalled(partition, record);
            }
        });
        for (TopicPartition partition : before.keySet()) {
            if (!found.containsKey(partition)) {
                LOG.info("[{}] {} is no longer stalled here", context.id(), partition);
            }
        }
    }
}
