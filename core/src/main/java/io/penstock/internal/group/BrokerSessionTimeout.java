package io.penstock.internal.group;

import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.List;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;

/**
 * The session timeout of a KIP-848 group. It is a setting of the broker that no heartbeat carries, so each coordinator is
 * asked for it once. That needs the DescribeConfigs permission on the group, and without it Kafka's default is assumed.
 * Owned by the engine thread.
 */
final class BrokerSessionTimeout {

    private static final String KEY = "consumer.session.timeout.ms";
    private static final int KAFKA_DEFAULT_MS = 45_000;
    private static final int NOT_ASKED = -1;

    private final Coordinator coordinator;
    private int millis = KAFKA_DEFAULT_MS;
    private int askedAtMoves = NOT_ASKED;

    BrokerSessionTimeout(Coordinator coordinator) {
        this.coordinator = coordinator;
    }

    int millis() {
        return millis;
    }

    /** Does nothing if this coordinator has been asked before. */
    void ask() {
        Route route = coordinator.route();
        if (route == null || askedAtMoves == coordinator.moves()) {
            return;
        }
        askedAtMoves = coordinator.moves();
        DescribeConfigsRequestData body = new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsRequestData.DescribeConfigsResource()
                        .setResourceType(ConfigResource.Type.GROUP.id())
                        .setResourceName(coordinator.groupId())
                        .setConfigurationKeys(List.of(KEY))));
        coordinator.send(route, Api.DESCRIBE_CONFIGS, 0, version -> body, this::onResponse, failure -> {
            if (failure instanceof RetriableException) {
                askedAtMoves = NOT_ASKED;
            }
        });
    }

    /** A broker that refuses the request answers with no settings, which leaves the timeout as it is. */
    private void onResponse(DescribeConfigsResponseData response) {
        response.results().stream()
                .flatMap(result -> result.configs().stream())
                .filter(config -> config.name().equals(KEY)
                        && String.valueOf(config.value()).matches("[1-9]\\d{0,8}"))
                .forEach(config -> millis = Integer.parseInt(config.value()));
    }
}
