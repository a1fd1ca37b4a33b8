package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.ByTopic;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Asks leaders for the offset at a time or at either end of a log. Owned by the engine thread. */
public final class OffsetLookup {

    private record Query(
            TopicPartition partition,
            long timestamp,
            IsolationLevel isolation,
            CompletableFuture<Optional<OffsetAndTimestamp>> result,
            Backoff backoff) {}

    private final StepContext context;
    private final Network network;
    private final MetadataUpdater metadata;
    private final List<Query> queries = new ArrayList<>();
    private final Set<Route> busy = new HashSet<>();
    private boolean wantsTopics;

    public OffsetLookup(StepContext context, Network network, MetadataUpdater metadata) {
        this.context = context;
        this.network = network;
        this.metadata = metadata;
    }

    /**
     * Retries until a broker answers or someone else completes the result, as a timeout does. The result is empty if no
     * record is that new.
     */
    public CompletableFuture<Optional<OffsetAndTimestamp>> find(TopicPartition partition, long timestamp) {
        return find(partition, timestamp, context.isolationLevel());
    }

    /** As the other {@code find}, whatever the consumer's own isolation level is. */
    CompletableFuture<Optional<OffsetAndTimestamp>> find(
            TopicPartition partition, long timestamp, IsolationLevel isolation) {
        Query query = new Query(partition, timestamp, isolation, new CompletableFuture<>(), context.newBackoff());
        queries.add(query);
        return query.result();
    }

    /** As {@link #find}, for several partitions at once. Those with no match are left out. */
    public void findAll(
            Map<TopicPartition, Long> timestamps, CompletableFuture<Map<TopicPartition, OffsetAndTimestamp>> result) {
        Map<TopicPartition, OffsetAndTimestamp> found = new HashMap<>();
        List<CompletableFuture<?>> parts = new ArrayList<>();
        timestamps.forEach((partition, timestamp) -> {
            CompletableFuture<Optional<OffsetAndTimestamp>> part = find(partition, timestamp);
            result.whenComplete((all, error) -> part.cancel(false));
            parts.add(part.whenComplete((offset, error) -> {
                if (error == null) {
                    offset.ifPresent(value -> found.put(partition, value));
                } else {
                    result.completeExceptionally(error);
                }
            }));
        });
        CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new)).thenRun(() -> result.complete(found));
    }

    public void step() {
        if (queries.isEmpty() && !wantsTopics) {
            return;
        }
        queries.removeIf(query -> query.result().isDone());
        wantsTopics = !queries.isEmpty();
        metadata.want(
                this, queries.stream().map(query -> query.partition().topic()).collect(Collectors.toSet()));
        Map<Route, Map<TopicPartition, Query>> byLeader = new HashMap<>();
        for (Query query : List.copyOf(queries)) {
            KafkaException refusal = metadata.view().refusal(query.partition().topic());
            Node leader = metadata.leaderNode(query.partition());
            if (refusal != null) {
                query.result().completeExceptionally(refusal);
            } else if (leader != null && query.backoff().isDue()) {
                // A request has one isolation level and names a partition only once. Other queries go in the next.
                Map<TopicPartition, Query> asked =
                        byLeader.computeIfAbsent(Route.to(leader, Route.Lane.CONTROL), route -> new HashMap<>());
                if (asked.isEmpty() || isolation(asked) == query.isolation()) {
                    asked.putIfAbsent(query.partition(), query);
                }
            }
        }
        byLeader.forEach((route, asked) -> {
            if (busy.add(route)) {
                send(route, asked);
            }
        });
    }

    private static IsolationLevel isolation(Map<TopicPartition, Query> asked) {
        return asked.values().iterator().next().isolation();
    }

    private void send(Route route, Map<TopicPartition, Query> asked) {
        ListOffsetsRequestData body = new ListOffsetsRequestData()
                .setReplicaId(-1)
                .setIsolationLevel(isolation(asked).id())
                .setTimeoutMs(context.config().getInt(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG))
                .setTopics(ByTopic.group(
                        asked,
                        (partition, query) -> new ListOffsetsRequestData.ListOffsetsPartition()
                                .setPartitionIndex(partition.partition())
                                .setCurrentLeaderEpoch(
                                        requireNonNull(metadata.view().leader(partition))
                                                .epoch())
                                .setTimestamp(query.timestamp()),
                        (topic, partitions) -> new ListOffsetsRequestData.ListOffsetsTopic()
                                .setName(topic)
                                .setPartitions(partitions)));
        network.send(
                route,
                Api.LIST_OFFSETS,
                version -> body,
                response -> {
                    busy.remove(route);
                    response.topics()
                            .forEach(topic -> topic.partitions().forEach(answer -> {
                                Query query = asked.remove(new TopicPartition(topic.name(), answer.partitionIndex()));
                                if (query != null) {
                                    accept(query, answer);
                                }
                            }));
                    asked.values().forEach(this::retry);
                },
                failure -> {
                    busy.remove(route);
                    metadata.view().brokers().failed(route);
                    asked.values().forEach(this::retry);
                    if (failure instanceof UnsupportedVersionException) {
                        asked.values().forEach(query -> query.result().completeExceptionally(failure));
                    }
                });
    }

    private void accept(Query query, ListOffsetsResponseData.ListOffsetsPartitionResponse answer) {
        Errors error = Errors.forCode(answer.errorCode());
        boolean noMatch =
                error == Errors.UNSUPPORTED_FOR_MESSAGE_FORMAT || (error == Errors.NONE && answer.offset() < 0);
        if (noMatch && query.timestamp() >= 0) {
            query.result().complete(Optional.empty());
        } else if (error == Errors.TOPIC_AUTHORIZATION_FAILED) {
            query.result()
                    .completeExceptionally(new TopicAuthorizationException(
                            Set.of(query.partition().topic())));
        } else if (error == Errors.NONE && !noMatch) {
            context.problems().clear(subject(query.partition()));
            query.result()
                    .complete(Optional.of(new OffsetAndTimestamp(
                            answer.offset(),
                            Math.max(0, answer.timestamp()),
                            Optional.of(answer.leaderEpoch()).filter(epoch -> epoch >= 0))));
        } else {
            retry(query);
            if (query.backoff().isAtItsLongest()) {
                context.problems()
                        .report(
                                subject(query.partition()),
                                "The leader of " + query.partition() + " names no offset: " + error);
            }
        }
    }

    private void retry(Query query) {
        query.backoff().fail();
        metadata.refresh();
    }

    static String subject(TopicPartition partition) {
        return "offsets " + partition;
    }
}
