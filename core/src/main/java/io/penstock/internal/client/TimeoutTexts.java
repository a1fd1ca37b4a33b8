package io.penstock.internal.client;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The timeouts of blocking calls, in the words of KafkaConsumer, because applications match on them. */
final class TimeoutTexts {

    private TimeoutTexts() {}

    static TimeoutException commit(
            Duration timeout, Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Throwable cause) {
        return new TimeoutException(expiredBefore(timeout) + "successfully committing offsets " + offsets, cause);
    }

    static TimeoutException position(Duration timeout, TopicPartition partition) {
        return new TimeoutException(
                expiredBefore(timeout) + "the position for partition " + partition + " could be determined");
    }

    static TimeoutException committed(Duration timeout, Set<TopicPartition> partitions) {
        return new TimeoutException(expiredBefore(timeout) + "the last committed offset for partitions " + partitions
                + " could be determined. Try tuning default.api.timeout.ms larger to relax the threshold.");
    }

    static TimeoutException offsets(Duration timeout) {
        return new TimeoutException("Failed to get offsets by times in " + timeout.toMillis() + "ms");
    }

    static TimeoutException topicMetadata() {
        return new TimeoutException("Timeout expired while fetching topic metadata");
    }

    private static String expiredBefore(Duration timeout) {
        return "Timeout of " + timeout.toMillis() + "ms expired before ";
    }
}
