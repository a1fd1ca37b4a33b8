package io.penstock.internal.metadata;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One topic as last described.
 *
 * @param id zero where the broker has no topic ids
 */
public record Topic(String name, Uuid id, boolean internal, Map<Integer, Leader> partitions) {

    /** Leader epochs in earlier Metadata versions can be stale during a reassignment. */
    private static final int FIRST_VERSION_WITH_TRUE_EPOCHS = 9;

    static Topic of(MetadataResponseData.MetadataResponseTopic topic, int version) {
        Map<Integer, Leader> partitions = new HashMap<>();
        for (MetadataResponseData.MetadataResponsePartition partition : topic.partitions()) {
            partitions.put(
                    partition.partitionIndex(),
                    new Leader(
                            partition.leaderId(),
                            version < FIRST_VERSION_WITH_TRUE_EPOCHS ? -1 : partition.leaderEpoch(),
                            partition.replicaNodes(),
                            partition.isrNodes(),
                            partition.offlineReplicas()));
        }
        return new Topic(topic.name(), topic.topicId(), topic.isInternal(), partitions);
    }

    /** The error that no retry will cure, if the broker gave one. */
    static @Nullable KafkaException refusal(MetadataResponseData.MetadataResponseTopic topic) {
        return switch (Errors.forCode(topic.errorCode())) {
            case TOPIC_AUTHORIZATION_FAILED -> new TopicAuthorizationException(Set.of(topic.name()));
            case INVALID_TOPIC_EXCEPTION -> new InvalidTopicException(Set.of(topic.name()));
            default -> null;
        };
    }

    List<PartitionInfo> describe(Map<Integer, Node> brokers) {
        Function<List<Integer>, Node[]> nodes = ids -> ids.stream()
                .map(broker -> brokers.getOrDefault(broker, new Node(broker, "", -1)))
                .toArray(Node[]::new);
        List<PartitionInfo> described = new ArrayList<>();
        new TreeMap<>(partitions)
                .forEach((index, leader) -> described.add(new PartitionInfo(
                        name,
                        index,
                        brokers.get(leader.id()),
                        nodes.apply(leader.replicas()),
                        nodes.apply(leader.inSync()),
                        nodes.apply(leader.offline()))));
        return described;
    }
}
