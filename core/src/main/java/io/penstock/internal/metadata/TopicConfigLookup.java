package io.penstock.internal.metadata;

import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Asks a broker for some of a topic's settings. It tries once, since callers can do without them. Owned by the engine thread. */
public final class TopicConfigLookup {

    private final Network network;
    private final Brokers brokers;

    public TopicConfigLookup(Network network, Brokers brokers) {
        this.network = network;
        this.brokers = brokers;
    }

    public void ask(String topic, List<String> names, CompletableFuture<Map<String, String>> result) {
        DescribeConfigsRequestData body = new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsRequestData.DescribeConfigsResource()
                        .setResourceType(ConfigResource.Type.TOPIC.id())
                        .setResourceName(topic)
                        .setConfigurationKeys(names)));
        network.send(
                brokers.any(),
                new Request<>(
                        Api.DESCRIBE_CONFIGS,
                        version -> body,
                        0,
                        response -> answer(response.body(), result),
                        result::completeExceptionally));
    }

    private static void answer(DescribeConfigsResponseData response, CompletableFuture<Map<String, String>> result) {
        Map<String, String> values = new HashMap<>();
        response.results().stream()
                .filter(topic -> topic.errorCode() == Errors.NONE.code())
                .flatMap(topic -> topic.configs().stream())
                .filter(config -> config.value() != null)
                .forEach(config -> values.put(config.name(), config.value()));
        result.complete(values);
    }
}
