package io.penstock.testkit;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * Something a {@link KafkaProxy} does to the requests of one API. Narrow it with {@link #times} and {@link #when},
 * then arm it with one of the actions. It lasts until it is used up or closed. Safe for any thread once armed.
 */
public final class Fault implements AutoCloseable {
    private final KafkaProxy proxy;
    private final ApiKeys api;
    private final AtomicInteger hits = new AtomicInteger();
    private int limit = Integer.MAX_VALUE;
    private Predicate<ProxiedRequest> filter = request -> true;
    private BiPredicate<ProxiedRequest, ProxyConnection> onRequest = (request, connection) -> false;
    private ResponseAction onResponse = (request, frame, connection) -> frame;
    private volatile boolean closed;

    Fault(KafkaProxy proxy, ApiKeys api) {
        this.proxy = proxy;
        this.api = api;
    }

    public Fault times(int count) {
        limit = count;
        return this;
    }

    public Fault when(Predicate<ProxiedRequest> condition) {
        filter = filter.and(condition);
        return this;
    }

    /** Answers with the error, in the form a broker gives it. The broker never sees the request. */
    public Fault refuse(Errors error) {
        return beforeBroker((request, connection) -> {
            // A broker that does not know the version of an ApiVersions request answers in version 0.
            boolean versionZero = api == ApiKeys.API_VERSIONS && error == Errors.UNSUPPORTED_VERSION;
            connection.answer(
                    request.encodeResponse(request.errorResponse(error), versionZero ? 0 : request.version()));
        });
    }

    /** Closes the connection. The broker never sees the request. */
    public Fault cutRequest() {
        return beforeBroker((request, connection) -> connection.close());
    }

    /** Keeps the request, and all behind it on its connection, from the broker until this fault is closed. */
    public Fault hold() {
        onRequest = (request, connection) -> {
            if (claim()) {
                Blocking.until(() -> closed || connection.isClosed(), () -> "the release of " + request);
            }
            return false;
        };
        return arm();
    }

    /** Lets the broker act, sends half of its response and closes the connection. */
    public Fault cutResponse() {
        return afterBroker((request, frame, connection) -> {
            connection.cutWithin(frame);
            return frame;
        });
    }

    /** Lets the broker act and keeps its response until this fault is closed. */
    public Fault holdResponse() {
        return afterBroker((request, frame, connection) -> {
            Blocking.until(() -> closed || connection.isClosed(), () -> "the release of the answer to " + request);
            return frame;
        });
    }

    public Fault delayResponse(Duration delay) {
        return afterBroker((request, frame, connection) -> Blocking.call(() -> {
            Thread.sleep(delay.toMillis());
            return frame;
        }));
    }

    /** Changes the broker's response, such as a {@code FetchResponseData}, in place. */
    public <T extends ApiMessage> Fault rewrite(Class<T> type, Consumer<T> change) {
        return rewriteIf(type, response -> true, change);
    }

    /** Changes, and counts, only the responses that meet the condition. */
    public <T extends ApiMessage> Fault rewriteIf(Class<T> type, Predicate<T> condition, Consumer<T> change) {
        onResponse = (request, frame, connection) -> {
            T response = type.cast(request.decodeResponse(frame));
            if (!condition.test(response) || !claim()) {
                return frame;
            }
            change.accept(response);
            return request.encodeResponse(response, request.version());
        };
        return arm();
    }

    /** Changes the bytes of the response: its header and body, without the length before them. */
    public Fault rewriteBytes(UnaryOperator<byte[]> change) {
        return afterBroker((request, frame, connection) -> change.apply(frame));
    }

    /** How often the fault has struck. */
    public int hits() {
        return hits.get();
    }

    /** Ends the fault and releases what it holds. */
    @Override
    public void close() {
        closed = true;
        proxy.disarm(this);
    }

    boolean matches(ProxiedRequest request) {
        return request.api() == api && hits() < limit && filter.test(request);
    }

    /** Returns whether the request is dealt with and must not reach the broker. */
    boolean intercept(ProxiedRequest request, ProxyConnection connection) {
        return onRequest.test(request, connection);
    }

    byte[] alter(ProxiedRequest request, byte[] frame, ProxyConnection connection) {
        return onResponse.apply(request, frame, connection);
    }

    private Fault beforeBroker(BiConsumer<ProxiedRequest, ProxyConnection> action) {
        onRequest = (request, connection) -> {
            boolean claimed = claim();
            if (claimed) {
                action.accept(request, connection);
            }
            return claimed;
        };
        return arm();
    }

    private Fault afterBroker(ResponseAction action) {
        onResponse = (request, frame, connection) -> claim() ? action.apply(request, frame, connection) : frame;
        return arm();
    }

    private boolean claim() {
        return hits.getAndUpdate(count -> Math.min(count + 1, limit)) < limit;
    }

    private Fault arm() {
        proxy.arm(this);
        return this;
    }

    private interface ResponseAction {
        byte[] apply(ProxiedRequest request, byte[] frame, ProxyConnection connection);
    }
}
