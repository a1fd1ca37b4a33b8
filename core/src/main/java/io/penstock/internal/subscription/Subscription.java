package io.penstock.internal.subscription;

import java.util.Collection;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What a consumer asks to read. The kinds exclude each other; {@link #NONE} lies between them. */
public sealed interface Subscription {

    Subscription NONE = new None();

    /** Nothing. */
    record None() implements Subscription {

        @Override
        public boolean needsGroup() {
            return false;
        }
    }

    /** The kinds whose partitions the group assigns. */
    sealed interface Shared extends Subscription {

        @Override
        default boolean needsGroup() {
            return true;
        }
    }

    /** Named topics, shared with the group. */
    record Topics(Set<String> names) implements Shared {}

    /** Every topic whose whole name matches, shared with the group. */
    record Matching(Pattern pattern) implements Shared {}

    /** Like {@link Matching}, but an RE2/J expression that the broker evaluates (KIP-848 only). */
    record BrokerMatching(String regex) implements Shared {}

    /** Partitions chosen by hand, outside group membership. */
    record Manual(Set<TopicPartition> partitions) implements Subscription {

        @Override
        public boolean needsGroup() {
            return false;
        }
    }

    boolean needsGroup();

    /** An empty collection unsubscribes. */
    static Subscription topics(@Nullable Collection<String> names) {
        if (names == null) {
            throw new IllegalArgumentException("Topic collection to subscribe to cannot be null");
        }
        names.forEach(name -> requireTopic(name, "Topic collection to subscribe to cannot contain"));
        return names.isEmpty() ? NONE : new Topics(Set.copyOf(names));
    }

    static Subscription matching(@Nullable Pattern pattern) {
        if (pattern == null || pattern.pattern().isEmpty()) {
            throw new IllegalArgumentException(
                    "Topic pattern to subscribe to cannot be " + (pattern == null ? "null" : "empty"));
        }
        return new Matching(pattern);
    }

    /** An empty collection unsubscribes. */
    static Subscription manual(@Nullable Collection<TopicPartition> partitions) {
        if (partitions == null) {
            throw new IllegalArgumentException("Topic partition collection to assign to cannot be null");
        }
        partitions.forEach(partition -> requireTopic(
                partition == null ? null : partition.topic(), "Topic partitions to assign to cannot have"));
        return partitions.isEmpty() ? NONE : new Manual(Set.copyOf(partitions));
    }

    /** The texts here are KafkaConsumer's, because applications match on them. */
    private static void requireTopic(@Nullable String name, String complaint) {
        if (name == null || name.isBlank()) {
            throw new IllegalArgumentException(complaint + " null or empty topic");
        }
    }
}
