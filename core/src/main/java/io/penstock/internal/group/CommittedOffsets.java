package io.penstock.internal.group;

import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.ByTopic;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Reads the group's committed offsets. An error or a silence never means "no offset". Owned by the engine thread. */
final class CommittedOffsets {

    private record Query(
            Set<TopicPartition> partitions,
            CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> result,
            FailoverBackoff backoff) {}

    private record Answer(
            Errors error, long offset, int epoch, @Nullable String metadata) {}

    private static final String SUBJECT = "committed offsets";
    private static final int FIRST_STABLE_VERSION = 7;
    private static final int FIRST_BATCHED_VERSION = 8;

    private final StepContext context;
    private final Coordinator coordinator;
    private final List<Query> waiting = new ArrayList<>();

    CommittedOffsets(StepContext context, Coordinator coordinator) {
        this.context = context;
        this.coordinator = coordinator;
    }

    /** Retries until it has the offsets, or until the result is completed elsewhere, as by a timeout. */
    void fetch(Set<TopicPartition> partitions, CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> result) {
        waiting.add(new Query(partitions, result, coordinator.newBackoff()));
        context.clock().again();
    }

    void failAll(KafkaException error) {
        List.copyOf(waiting).forEach(query -> query.result().completeExceptionally(error));
    }

    void step() {
        waiting.removeIf(query -> query.result().isDone() || (query.backoff().isDue() && trySend(query)));
    }

    private boolean trySend(Query query) {
        Route route = coordinator.route();
        if (route == null) {
            return false;
        }
        coordinator.send(
                route,
                Api.OFFSET_FETCH,
                0,
                version -> request(query.partitions(), version),
                response -> onResponse(query, response),
                failure -> {
                    if (failure instanceof RetriableException) {
                        retry(query, Errors.NETWORK_EXCEPTION, true);
                    } else {
                        query.result().completeExceptionally(failure);
                    }
                });
        return true;
    }

    /** The request names no member, so that a change of the member's epoch cannot make it stale. */
    private OffsetFetchRequestData request(Set<TopicPartition> partitions, int version) {
        OffsetFetchRequestData body = new OffsetFetchRequestData().setRequireStable(version >= FIRST_STABLE_VERSION);
        if (version < FIRST_BATCHED_VERSION) {
            return body.setGroupId(coordinator.groupId())
                    .setTopics(ByTopic.numbers(
                            partitions,
                            (topic, numbers) -> new OffsetFetchRequestData.OffsetFetchRequestTopic()
                                    .setName(topic)
                                    .setPartitionIndexes(numbers)));
        }
        return body.setGroups(List.of(new OffsetFetchRequestData.OffsetFetchRequestGroup()
                .setGroupId(coordinator.groupId())
                .setTopics(ByTopic.numbers(
                        partitions,
                        (topic, numbers) -> new OffsetFetchRequestData.OffsetFetchRequestTopics()
                                .setName(topic)
                                .setPartitionIndexes(numbers)))));
    }

    private void onResponse(Query query, OffsetFetchResponseData response) {
        Errors error = Errors.forCode(
                response.groups().isEmpty()
                        ? response.errorCode()
                        : response.groups().get(0).errorCode());
        Map<TopicPartition, Answer> answers = new HashMap<>();
        response.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> answers.put(
                                new TopicPartition(topic.name(), each.partitionIndex()),
                                new Answer(
                                        Errors.forCode(each.errorCode()),
                                        each.committedOffset(),
                                        each.committedLeaderEpoch(),
                                        each.metadata()))));
        response.groups()
                .forEach(group -> group.topics()
                        .forEach(topic -> topic.partitions()
                                .forEach(each -> answers.put(
                                        new TopicPartition(topic.name(), each.partitionIndex()),
                                        new Answer(
                                                Errors.forCode(each.errorCode()),
                                                each.committedOffset(),
                                                each.committedLeaderEpoch(),
                                                each.metadata())))));
        if (error != Errors.NONE) {
            onError(query, error, query.partitions());
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> found = new HashMap<>();
        for (TopicPartition partition : query.partitions()) {
            Answer answer = answers.get(partition);
            if (answer == null || answer.error() != Errors.NONE) {
                onError(query, answer == null ? Errors.UNKNOWN_TOPIC_OR_PARTITION : answer.error(), Set.of(partition));
                return;
            }
            if (answer.offset() >= 0) {
                found.put(
                        partition,
                        new OffsetAndMetadata(
                                answer.offset(),
                                Optional.of(answer.epoch()).filter(epoch -> epoch >= 0),
                                answer.metadata()));
            }
        }
        context.problems().clear(SUBJECT);
        query.result().complete(found);
    }

    private void onError(Query query, Errors error, Set<TopicPartition> partitions) {
        if (coordinator.handles(error)) {
            retry(query, error, true);
        } else if (error == Errors.STALE_MEMBER_EPOCH
                || error == Errors.UNKNOWN_MEMBER_ID
                || error.exception() instanceof RetriableException) {
            retry(query, error, false);
        } else if (error == Errors.TOPIC_AUTHORIZATION_FAILED) {
            query.result()
                    .completeExceptionally(new TopicAuthorizationException(
                            partitions.stream().map(TopicPartition::topic).collect(Collectors.toSet())));
        } else {
            query.result().completeExceptionally(coordinator.refusal(error, null));
        }
    }

    private void retry(Query query, Errors error, boolean failingOver) {
        query.backoff().fail(failingOver);
        waiting.add(query);
        if (query.backoff().isLasting()) {
            String cause = error == Errors.UNSTABLE_OFFSET_COMMIT
                    ? "an open transaction is committing one of them, until its producer ends it or it times out"
                    : error.toString();
            context.problems()
                    .report(
                            SUBJECT,
                            "The committed offsets of group " + coordinator.groupId() + " cannot be read: " + cause);
        }
    }
}
