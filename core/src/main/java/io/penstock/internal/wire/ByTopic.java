package io.penstock.internal.wire;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.common.TopicPartition;

/** Requests list partitions under their topics. */
public final class ByTopic {

    private ByTopic() {}

    /** Makes an entry for each topic from the entries of its partitions, in the order of first appearance. */
    public static <V, P, T> List<T> group(
            Map<TopicPartition, V> values,
            BiFunction<TopicPartition, V, P> partitionEntry,
            BiFunction<String, List<P>, T> topicEntry) {
        Map<String, List<P>> byTopic = new LinkedHashMap<>();
        values.forEach((partition, value) -> byTopic.computeIfAbsent(partition.topic(), topic -> new ArrayList<>())
                .add(partitionEntry.apply(partition, value)));
        List<T> topics = new ArrayList<>();
        byTopic.forEach((topic, partitions) -> topics.add(topicEntry.apply(topic, partitions)));
        return topics;
    }

    /** As {@link #group}, where a partition's entry is its number. */
    public static <T> List<T> numbers(
            Collection<TopicPartition> partitions, BiFunction<String, List<Integer>, T> topicEntry) {
        Map<TopicPartition, Integer> numbers = new LinkedHashMap<>();
        partitions.forEach(partition -> numbers.put(partition, partition.partition()));
        return group(numbers, (partition, number) -> number, topicEntry);
    }
}
