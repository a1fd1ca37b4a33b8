package io.penstock.internal.wire;

import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A request and what to do with its outcome. Exactly one of the two handlers is called, on the engine thread and never
 * from within {@link Network#send}.
 *
 * @param body builds the request for the negotiated version
 * @param holdMs how long the broker may rightly keep it before it answers
 */
public record Request<R extends ApiMessage>(
        Api<R> api,
        IntFunction<? extends ApiMessage> body,
        int holdMs,
        Consumer<Response<R>> onResponse,
        Consumer<KafkaException> onFailure) {}
