package io.penstock.internal.dispatch.produce;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;

/**
 * What a broker has said of a topic.
 *
 * @param maxBatchBytes its {@code max.message.bytes}, or null if the listener may not read the topic's settings
 * @param needsKeys whether it is known to be compacted
 */
record TopicFacts(int partitions, @Nullable Integer maxBatchBytes, boolean needsKeys) {

    static final List<String> SETTINGS =
            List.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, TopicConfig.CLEANUP_POLICY_CONFIG);

    static TopicFacts of(int partitions, Map<String, String> settings) {
        String maxBytes = settings.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG);
        return new TopicFacts(
                partitions,
                maxBytes == null ? null : Integer.valueOf(maxBytes),
                settings.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, "")
                        .contains(TopicConfig.CLEANUP_POLICY_COMPACT));
    }
}
