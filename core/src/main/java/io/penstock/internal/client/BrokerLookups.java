package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Questions for the brokers, answered in the shapes that KafkaConsumer gives. Owned by the caller's thread. */
public final class BrokerLookups {

    private final Engine engine;
    private final WakeableWait waiter;
    private final AssignedPartitions assignment;
    private final CallMetrics metrics;

    BrokerLookups(Engine engine, WakeableWait waiter, AssignedPartitions assignment, CallMetrics metrics) {
        this.engine = engine;
        this.waiter = waiter;
        this.assignment = assignment;
        this.metrics = metrics;
    }

    /** A partition with no committed offset maps to null. */
    public Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions, Duration timeout) {
        if (partitions.isEmpty()) {
            return Map.of();
        }
        long start = System.nanoTime();
        try {
            return withNulls(
                    partitions,
                    await(
                            engine.committed(partitions, Deadline.checked(timeout)),
                            () -> TimeoutTexts.committed(timeout, partitions)));
        } finally {
            metrics.readCommitted(start);
        }
    }

    /** A partition with no record that new maps to null. */
    public Map<TopicPartition, OffsetAndTimestamp> offsetsForTimes(Map<TopicPartition, Long> times, Duration timeout) {
        times.forEach((partition, time) -> {
            if (time < 0) {
                throw new IllegalArgumentException("The target time for partition " + partition + " is " + time
                        + ". The target time cannot be negative.");
            }
        });
        return withNulls(times.keySet(), listOffsets(times, timeout));
    }

    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions, Duration timeout) {
        return bounds(partitions, Engine.EARLIEST, timeout);
    }

    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions, Duration timeout) {
        Map<TopicPartition, Long> ends = bounds(partitions, Engine.LATEST, timeout);
        ends.forEach((partition, end) -> {
            PartitionReader reader = assignment.find(partition);
            if (reader != null) {
                reader.endIsAt(end);
            }
        });
        return ends;
    }

    public List<PartitionInfo> partitionsFor(String topic, Duration timeout) {
        return await(engine.describeTopics(Set.of(topic), Deadline.checked(timeout)), TimeoutTexts::topicMetadata)
                .getOrDefault(topic, List.of());
    }

    public Map<String, List<PartitionInfo>> listTopics(Duration timeout) {
        return await(engine.describeTopics(null, Deadline.checked(timeout)), TimeoutTexts::topicMetadata);
    }

    /** Never waits. If the end is not known it is asked for, since a paused partition has no fetch to learn it from. */
    public OptionalLong currentLag(TopicPartition partition, Duration timeout) {
        PartitionReader reader = assignment.require(partition);
        if (!reader.hasPosition()) {
            return OptionalLong.empty();
        }
        long lag = reader.lag();
        if (lag == PartitionReader.UNKNOWN) {
            reader.askForEnd(() -> engine.listOffsets(Map.of(partition, Engine.LATEST), timeout));
            return OptionalLong.empty();
        }
        return OptionalLong.of(lag);
    }

    private Map<TopicPartition, Long> bounds(Collection<TopicPartition> partitions, long which, Duration timeout) {
        Map<TopicPartition, Long> times = new HashMap<>();
        partitions.forEach(partition -> times.put(partition, which));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        listOffsets(times, timeout).forEach((partition, found) -> offsets.put(partition, found.offset()));
        return offsets;
    }

    /** With no time at all, KafkaConsumer gives no answer instead of an exception. */
    private Map<TopicPartition, OffsetAndTimestamp> listOffsets(Map<TopicPartition, Long> times, Duration timeout) {
        Duration checked = Deadline.checked(timeout);
        return times.isEmpty() || checked.isZero()
                ? Map.of()
                : await(engine.listOffsets(times, checked), () -> TimeoutTexts.offsets(timeout));
    }

    private <T> T await(CompletableFuture<T> answer, Supplier<TimeoutException> timeout) {
        try {
            return waiter.await(answer);
        } catch (TimeoutException inTheEnginesWords) {
            throw timeout.get();
        }
    }

    private static <T> Map<TopicPartition, T> withNulls(Set<TopicPartition> asked, Map<TopicPartition, T> found) {
        Map<TopicPartition, T> all = new HashMap<>();
        asked.forEach(partition -> all.put(partition, found.get(partition)));
        return all;
    }
}
