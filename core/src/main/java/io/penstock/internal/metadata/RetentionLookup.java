package io.penstock.internal.metadata;

import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Asks a broker how long a topic keeps its records. It tries once, since the answer only serves a warning. Owned by the engine thread. */
public final class RetentionLookup {

    private final Network network;
    private final Brokers brokers;

    public RetentionLookup(Network network, Brokers brokers) {
        this.network = network;
        this.brokers = brokers;
    }

    public void ask(String topic, CompletableFuture<Duration> result) {
        DescribeConfigsRequestData body = new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsRequestData.DescribeConfigsResource()
                        .setResourceType(ConfigResource.Type.TOPIC.id())
                        .setResourceName(topic)
                        .setConfigurationKeys(
                                List.of(TopicConfig.RETENTION_MS_CONFIG, TopicConfig.CLEANUP_POLICY_CONFIG))));
        network.send(
                brokers.any(),
                new Request<>(
                        Api.DESCRIBE_CONFIGS,
                        version -> body,
                        0,
                        response -> answer(response.body(), result),
                        result::completeExceptionally));
    }

    private static void answer(DescribeConfigsResponseData response, CompletableFuture<Duration> result) {
        Map<String, String> values = new HashMap<>();
        response.results().stream()
                .filter(topic -> topic.errorCode() == Errors.NONE.code())
                .flatMap(topic -> topic.configs().stream())
                .forEach(config -> values.put(config.name(), config.value()));
        try {
            long millis = Long.parseLong(values.get(TopicConfig.RETENTION_MS_CONFIG));
            String policy = Objects.requireNonNullElse(
                    values.get(TopicConfig.CLEANUP_POLICY_CONFIG), TopicConfig.CLEANUP_POLICY_DELETE);
            boolean expires = millis >= 0 && policy.contains(TopicConfig.CLEANUP_POLICY_DELETE);
            result.complete(expires ? Duration.ofMillis(millis) : ChronoUnit.FOREVER.getDuration());
        } catch (NumberFormatException e) {
            result.completeExceptionally(new KafkaException("The broker did not tell the topic's retention"));
        }
    }
}
