package io.penstock.internal.wire;

import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.protocol.ApiMessage;

/** How steps reach brokers. For the engine thread only. */
public interface Network {

    /** Queues the request behind the route's others, and connects if need be. */
    <R extends ApiMessage> void send(Route route, Request<R> request);

    /** Closes the connection; its requests fail in the next round. */
    void disconnect(Route route);

    /** For a request that is answered promptly, and whose handler needs only the body. */
    default <R extends ApiMessage> void send(
            Route route,
            Api<R> api,
            IntFunction<? extends ApiMessage> body,
            Consumer<R> onResponse,
            Consumer<KafkaException> onFailure) {
        send(route, new Request<>(api, body, 0, response -> onResponse.accept(response.body()), onFailure));
    }
}
