package io.penstock.internal.metadata;

import io.penstock.internal.support.LoopClock;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** What earlier answers said of each topic, to tell a newer topic or partition from an older. Owned by the engine thread. */
final class TopicHistory {

    /** After this long, a broker that still names the old id is taken to be right. */
    private static final long RETIRED_MS = 15_000;

    private final LoopClock clock;
    private final Map<String, Uuid> lastIds = new HashMap<>();
    private final Map<Uuid, Long> retiredAt = new HashMap<>();
    private final Map<String, Integer> firstPartitionCounts = new HashMap<>();

    TopicHistory(LoopClock clock) {
        this.clock = clock;
    }

    boolean isRetired(Uuid id) {
        retiredAt.values().removeIf(at -> clock.now() - at > RETIRED_MS);
        return retiredAt.containsKey(id);
    }

    void sawAbsent(String name) {
        firstPartitionCounts.put(name, 0);
    }

    /** Returns whether the topic has replaced another of its name. */
    boolean saw(Topic topic) {
        Uuid before = topic.id().equals(Uuid.ZERO_UUID) ? null : lastIds.put(topic.name(), topic.id());
        boolean replaced = before != null && !before.equals(topic.id());
        if (replaced) {
            retiredAt.put(before, clock.now());
            sawAbsent(topic.name());
        }
        firstPartitionCounts.putIfAbsent(topic.name(), topic.partitions().size());
        return replaced;
    }

    boolean isNew(TopicPartition partition) {
        return partition.partition() >= firstPartitionCounts.getOrDefault(partition.topic(), Integer.MAX_VALUE);
    }

    void keepOnly(Predicate<String> names) {
        lastIds.keySet().removeIf(names.negate());
        firstPartitionCounts.keySet().removeIf(names.negate());
    }
}
