package io.penstock.internal.group;

import io.penstock.internal.wire.ByTopic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ConsumerProtocolAssignment;
import org.apache.kafka.common.message.ConsumerProtocolSubscription;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.jspecify.annotations.Nullable;

/** The subscriptions and assignments that classic members exchange through the coordinator. */
final class ConsumerProtocolCodec {

    /** The first version that carries a rack. Later versions only add fields, so they are read as this one. */
    private static final short VERSION = 3;

    private ConsumerProtocolCodec() {}

    static byte[] subscription(
            Set<String> topics, @Nullable ByteBuffer userData, Set<TopicPartition> owned, int generation, String rack) {
        ConsumerProtocolSubscription message = new ConsumerProtocolSubscription()
                .setTopics(topics.stream().sorted().toList())
                .setUserData(userData == null ? null : userData.duplicate())
                .setGenerationId(generation)
                .setRackId(rack.isEmpty() ? null : rack);
        message.ownedPartitions()
                .addAll(ByTopic.numbers(
                        sorted(owned),
                        (topic, numbers) -> new ConsumerProtocolSubscription.TopicPartition()
                                .setTopic(topic)
                                .setPartitions(numbers)));
        return write(message);
    }

    static ConsumerPartitionAssignor.Subscription readSubscription(byte[] bytes) {
        ConsumerProtocolSubscription message = read(bytes, new ConsumerProtocolSubscription());
        List<TopicPartition> owned = new ArrayList<>();
        message.ownedPartitions().forEach(topic -> addAll(owned, topic.topic(), topic.partitions()));
        return new ConsumerPartitionAssignor.Subscription(
                message.topics(),
                message.userData(),
                owned,
                message.generationId(),
                Optional.ofNullable(message.rackId()).filter(rack -> !rack.isEmpty()));
    }

    static byte[] assignment(List<TopicPartition> partitions, @Nullable ByteBuffer userData) {
        ConsumerProtocolAssignment message = new ConsumerProtocolAssignment().setUserData(userData);
        message.assignedPartitions()
                .addAll(ByTopic.numbers(
                        partitions,
                        (topic, numbers) -> new ConsumerProtocolAssignment.TopicPartition()
                                .setTopic(topic)
                                .setPartitions(numbers)));
        return write(message);
    }

    static ConsumerPartitionAssignor.Assignment readAssignment(byte[] bytes) {
        if (bytes.length == 0) {
            return new ConsumerPartitionAssignor.Assignment(List.of());
        }
        ConsumerProtocolAssignment message = read(bytes, new ConsumerProtocolAssignment());
        List<TopicPartition> partitions = new ArrayList<>();
        message.assignedPartitions().forEach(topic -> addAll(partitions, topic.topic(), topic.partitions()));
        return new ConsumerPartitionAssignor.Assignment(partitions, message.userData());
    }

    /** The order must be stable, because the coordinator compares the bytes to see whether a subscription has changed. */
    private static List<TopicPartition> sorted(Set<TopicPartition> partitions) {
        return partitions.stream()
                .sorted(Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition))
                .toList();
    }

    private static void addAll(List<TopicPartition> into, String topic, List<Integer> numbers) {
        numbers.forEach(number -> into.add(new TopicPartition(topic, number)));
    }

    private static byte[] write(ApiMessage message) {
        ObjectSerializationCache cache = new ObjectSerializationCache();
        ByteBuffer bytes =
                ByteBuffer.allocate(Short.BYTES + message.size(cache, VERSION)).putShort(VERSION);
        message.write(new ByteBufferAccessor(bytes), cache, VERSION);
        return bytes.array();
    }

    private static <M extends ApiMessage> M read(byte[] bytes, M message) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        short version = (short) Math.min(buffer.getShort(), VERSION);
        message.read(new ByteBufferAccessor(buffer), version);
        return message;
    }
}
