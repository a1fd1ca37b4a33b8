package io.penstock.internal.group;

import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Asks the coordinator which partitions the group's members have. Owned by the engine thread. */
final class OwnerLookup {

    /** What a look-up found. */
    sealed interface Result {}

    /**
     * The partitions of a group that is not rebalancing.
     *
     * @param assigned those that some member has, or is about to get
     * @param claimed those that a classic member still owned when it last joined. If one of them is assigned to nobody,
     *     that member is giving it up, and will then start the rebalance that passes it on
     */
    record Owners(int members, Set<TopicPartition> assigned, Set<TopicPartition> claimed) implements Result {}

    /** Why the owners are not known. */
    enum NoAnswer implements Result {
        /** The group is rebalancing, or its coordinator is changing. */
        NOT_NOW,
        /** The broker refuses, lacks the request, or describes the members in a form that cannot be read. */
        UNAVAILABLE
    }

    private final Coordinator coordinator;

    OwnerLookup(Coordinator coordinator) {
        this.coordinator = coordinator;
    }

    void describe(Route route, boolean consumerProtocol, Consumer<Result> then) {
        if (consumerProtocol) {
            describeConsumerGroup(route, then);
            return;
        }
        coordinator.send(
                route,
                Api.DESCRIBE_GROUPS,
                0,
                version -> new DescribeGroupsRequestData().setGroups(List.of(coordinator.groupId())),
                response -> {
                    // A classic member may be in a group that has been converted to KIP-848, which this request misses.
                    if (response.groups().stream()
                            .anyMatch(group -> group.groupState().equals("Dead"))) {
                        describeConsumerGroup(route, then);
                    } else {
                        then.accept(response.groups().stream()
                                .findFirst()
                                .map(this::read)
                                .orElse(NoAnswer.UNAVAILABLE));
                    }
                },
                failure -> then.accept(noAnswer(failure)));
    }

    private void describeConsumerGroup(Route route, Consumer<Result> then) {
        coordinator.send(
                route,
                Api.CONSUMER_GROUP_DESCRIBE,
                0,
                version -> new ConsumerGroupDescribeRequestData().setGroupIds(List.of(coordinator.groupId())),
                response -> then.accept(
                        response.groups().stream().findFirst().map(this::read).orElse(NoAnswer.UNAVAILABLE)),
                failure -> then.accept(noAnswer(failure)));
    }

    private Result read(DescribeGroupsResponseData.DescribedGroup group) {
        if (group.errorCode() != Errors.NONE.code()) {
            return noAnswer(Errors.forCode(group.errorCode()));
        }
        if (!group.groupState().equals("Stable")) {
            return NoAnswer.NOT_NOW;
        }
        Set<TopicPartition> assigned = new HashSet<>();
        Set<TopicPartition> claimed = new HashSet<>();
        try {
            for (DescribeGroupsResponseData.DescribedGroupMember member : group.members()) {
                assigned.addAll(ConsumerProtocolCodec.readAssignment(member.memberAssignment())
                        .partitions());
                claimed.addAll(ConsumerProtocolCodec.readSubscription(member.memberMetadata())
                        .ownedPartitions());
            }
        } catch (RuntimeException unreadable) {
            return NoAnswer.UNAVAILABLE;
        }
        // A stable group always has a member, so an answer without members cannot be trusted.
        return group.members().isEmpty()
                ? NoAnswer.UNAVAILABLE
                : new Owners(group.members().size(), assigned, claimed);
    }

    private Result read(ConsumerGroupDescribeResponseData.DescribedGroup group) {
        if (group.errorCode() != Errors.NONE.code()) {
            return noAnswer(Errors.forCode(group.errorCode()));
        }
        if (group.members().isEmpty() || group.assignmentEpoch() != group.groupEpoch()) {
            return NoAnswer.NOT_NOW;
        }
        Set<TopicPartition> assigned = new HashSet<>();
        group.members().stream()
                .flatMap(member -> Stream.of(member.assignment(), member.targetAssignment()))
                .flatMap(assignment -> assignment.topicPartitions().stream())
                .forEach(topic -> topic.partitions()
                        .forEach(number -> assigned.add(new TopicPartition(topic.topicName(), number))));
        return new Owners(group.members().size(), assigned, Set.of());
    }

    private NoAnswer noAnswer(Errors error) {
        return coordinator.handles(error) ? NoAnswer.NOT_NOW : noAnswer(error.exception());
    }

    private static NoAnswer noAnswer(KafkaException failure) {
        return failure instanceof RetriableException ? NoAnswer.NOT_NOW : NoAnswer.UNAVAILABLE;
    }
}
