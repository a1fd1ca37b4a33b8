package io.penstock.internal.support;

import java.time.Duration;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Something that should be read and is not, although no listener call is in its way.
 *
 * @param partition null if it concerns the whole topic
 * @param duration how long it has stood still
 * @param cause in plain words, as a clause that can follow a colon
 */
public record Standstill(String topic, @Nullable Integer partition, Duration duration, String cause) {

    /** Null if it concerns the whole topic. */
    public @Nullable TopicPartition topicPartition() {
        return partition == null ? null : new TopicPartition(topic, partition);
    }

    /** What stands still, such as "Partition orders-3" or "Topic orders". */
    public String subject() {
        return partition == null ? "Topic " + topic : "Partition " + topicPartition();
    }

    /** A sentence that stays the same while the cause does. */
    public String describe() {
        return subject() + " stands still: " + cause;
    }
}
