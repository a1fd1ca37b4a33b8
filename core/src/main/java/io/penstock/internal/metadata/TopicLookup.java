package io.penstock.internal.metadata;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Response;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Answers one-off questions about topics, without adding them to the view. Owned by the engine thread. */
public final class TopicLookup {

    private final StepContext context;
    private final Network network;
    private final Brokers brokers;
    private final List<Query> waiting = new ArrayList<>();

    private record Query(
            @Nullable Set<String> topics,
            CompletableFuture<Map<String, List<PartitionInfo>>> result,
            Backoff backoff) {}

    public TopicLookup(StepContext context, Network network, Brokers brokers) {
        this.context = context;
        this.network = network;
        this.brokers = brokers;
    }

    /** Retries until a broker answers or someone else completes the result, as a timeout does. */
    public void describe(@Nullable Set<String> topics, CompletableFuture<Map<String, List<PartitionInfo>>> result) {
        waiting.add(new Query(topics, result, context.newBackoff()));
    }

    public void step() {
        waiting.removeIf(query -> query.result().isDone() || (query.backoff().isDue() && send(query)));
    }

    private boolean send(Query query) {
        Route route = brokers.any();
        MetadataRequestData body = MetadataUpdater.request(query.topics(), context.config());
        network.send(
                route,
                new Request<>(Api.METADATA, version -> body, 0, response -> onResponse(query, response), failure -> {
                    brokers.failed(route);
                    if (failure instanceof RetriableException) {
                        retry(query);
                    } else {
                        query.result().completeExceptionally(failure);
                    }
                }));
        return true;
    }

    private void onResponse(Query query, Response<MetadataResponseData> response) {
        Map<Integer, Node> nodes = Brokers.listedIn(response.body());
        Map<String, List<PartitionInfo>> described = new HashMap<>();
        boolean complete = response.body().errorCode() == Errors.NONE.code() && !nodes.isEmpty();
        for (MetadataResponseData.MetadataResponseTopic topic : response.body().topics()) {
            KafkaException refusal = Topic.refusal(topic);
            if (refusal != null) {
                query.result().completeExceptionally(refusal);
            } else if (topic.errorCode() == Errors.NONE.code()) {
                described.put(topic.name(), Topic.of(topic, response.version()).describe(nodes));
            } else {
                complete &= topic.errorCode() == Errors.UNKNOWN_TOPIC_OR_PARTITION.code();
            }
        }
        if (complete) {
            query.result().complete(described);
        } else {
            retry(query);
        }
    }

    private void retry(Query query) {
        query.backoff().fail();
        waiting.add(query);
    }
}
