package io.penstock.actuate;

import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.ListenerStatus.Member;
import io.penstock.internal.dispatch.ListenerStatus.Partition;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.common.TopicPartition;

/** Lets the many meters of one scrape share a snapshot, which takes time in proportion to the partitions. Guarded by its own lock, so that counts never go back to an older snapshot. */
final class RecentStatus {

    private static final long MAX_AGE_NANOS = 200_000_000;

    private record Snapshot(long takenAt, ListenerStatus status, Map<TopicPartition, Partition> partitions) {}

    private final ListenerRuntime listener;
    private Snapshot snapshot;

    RecentStatus(ListenerRuntime listener) {
        this.listener = listener;
        this.snapshot = take(listener);
    }

    ListenerStatus get() {
        return recent().status();
    }

    synchronized ListenerStatus refresh() {
        snapshot = take(listener);
        return snapshot.status();
    }

    /** Not a number while the partition is not owned, or the value is negative and so unknown. */
    double ofPartition(TopicPartition partition, ToDoubleFunction<Partition> value) {
        Partition owned = recent().partitions().get(partition);
        double result = owned == null ? -1 : value.applyAsDouble(owned);
        return result < 0 ? Double.NaN : result;
    }

    /** Zero while the listener is stopped. */
    double ofMember(String clientId, ToDoubleFunction<Member> value) {
        return get().members().stream()
                .filter(member -> member.clientId().equals(clientId))
                .mapToDouble(value)
                .sum();
    }

    private synchronized Snapshot recent() {
        if (System.nanoTime() - snapshot.takenAt() > MAX_AGE_NANOS) {
            refresh();
        }
        return snapshot;
    }

    private static Snapshot take(ListenerRuntime listener) {
        ListenerStatus status = listener.status();
        Map<TopicPartition, Partition> partitions = new HashMap<>();
        status.partitions().forEach(owned -> partitions.put(owned.partition(), owned));
        return new Snapshot(System.nanoTime(), status, partitions);
    }
}
