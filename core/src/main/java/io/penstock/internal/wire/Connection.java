package io.penstock.internal.wire;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.GrowingDelay;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.network.ByteBufferSend;
import org.apache.kafka.common.network.ChannelState;
import org.apache.kafka.common.network.NetworkSend;
import org.apache.kafka.common.network.Selector;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One socket's life: resolve, connect, negotiate versions, then serve its queue one request at a time. Owned by the
 * engine thread.
 */
final class Connection {

    private enum State {
        CLOSED,
        RESOLVING,
        CONNECTING,
        NEGOTIATING,
        READY
    }

    /** Keeps correlation ids away from the top of the range, which Kafka's SASL client reserves for itself. */
    private static final int CORRELATION_ID_MASK = 0x3fff_ffff;

    private static final long REFUSED_LOGIN_WAIT_MS = 1_000;

    private final Route route;
    private final String id;
    private final StepContext context;
    private final LoopClock clock;
    private final Selector selector;
    private final BufferPool pool;
    private final Backoff reconnect;
    private final int requestTimeoutMs;
    private final ArrayDeque<Request<?>> queue = new ArrayDeque<>();

    private State state = State.CLOSED;
    private @Nullable CompletableFuture<InetAddress> resolving;
    private @Nullable InFlightRequest<?> inFlight;
    private @Nullable BrokerVersions versions;
    private @Nullable ResponseTooLargeException tooLarge;
    private int negotiationVersion = Api.API_VERSIONS.highestKnown();
    private int attempts;
    private int setupsInARow;
    private long setupTimeoutMs;
    private long setupDeadline;
    private long throttledUntil;
    private long answeredAt = -1;
    private int correlationId;
    private long waitingSince = LoopClock.NEVER;
    private boolean failing;

    /** A SASL listener answers ApiVersions to anybody, so only a later answer shows that the connection works. */
    private boolean proven;

    Connection(Route route, StepContext context, Selector selector, BufferPool pool) {
        this.route = route;
        this.id = route.address() + "/" + route.lane();
        this.context = context;
        this.clock = context.clock();
        this.selector = selector;
        this.pool = pool;
        AbstractConfig config = context.config();
        this.reconnect = new Backoff(
                clock,
                config.getLong(ConsumerConfig.RECONNECT_BACKOFF_MS_CONFIG),
                config.getLong(ConsumerConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG));
        this.requestTimeoutMs = config.getInt(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG);
    }

    String id() {
        return id;
    }

    void enqueue(Request<?> request) {
        queue.add(request);
    }

    /** Since when an answer has been due and has not come. */
    long waitingSince() {
        return waitingSince;
    }

    /** When the broker last answered on this connection, or -1 if it never has. */
    long answeredAt() {
        return answeredAt;
    }

    boolean isFailing() {
        return failing;
    }

    /** Another broker answered, so this one's old silence says nothing about the cluster any more. */
    void forgiveIfUnused() {
        if (queue.isEmpty() && inFlight == null) {
            waitingSince = LoopClock.NEVER;
        }
    }

    void step() {
        if (state == State.CLOSED) {
            if (!queue.isEmpty() && reconnect.isDue()) {
                resolve();
            }
        } else if (state != State.READY && clock.reached(setupDeadline)) {
            fail("no answer within " + setupTimeoutMs + " ms of connecting");
        } else if (state == State.RESOLVING) {
            connectIfResolved();
        } else if (state == State.CONNECTING) {
            if (selector.isChannelReady(id)) {
                negotiate();
            }
        } else if (inFlight != null) {
            if (clock.reached(inFlight.answerDueAt() + requestTimeoutMs)) {
                fail("no answer to " + inFlight.request().api().type().name + " within " + requestTimeoutMs + " ms");
            }
        } else if (!queue.isEmpty() && clock.reached(throttledUntil)) {
            sendNext();
        }
    }

    private void resolve() {
        AbstractConfig config = context.config();
        Duration first = Duration.ofMillis(config.getLong(ConsumerConfig.SOCKET_CONNECTION_SETUP_TIMEOUT_MS_CONFIG));
        Duration longest =
                Duration.ofMillis(config.getLong(ConsumerConfig.SOCKET_CONNECTION_SETUP_TIMEOUT_MAX_MS_CONFIG));
        setupsInARow = failing ? setupsInARow + 1 : 1;
        // As in Kafka's client, a maximum below the first timeout does not shorten it.
        setupTimeoutMs = Math.max(
                first.toMillis(),
                GrowingDelay.doubling(first, longest).after(setupsInARow).toMillis());
        setupDeadline = clock.now() + setupTimeoutMs;
        clock.wakeAt(setupDeadline);
        waitingSince = Math.min(waitingSince, clock.now());
        state = State.RESOLVING;
        int attempt = attempts;
        resolving = ConnectThreads.call(() -> Addresses.resolve(route, attempt, config));
        resolving.whenComplete((address, error) -> selector.wakeup());
    }

    private void connectIfResolved() {
        if (!requireNonNull(resolving).isDone()) {
            return;
        }
        try {
            selector.connect(
                    id,
                    new InetSocketAddress(resolving.join(), route.port()),
                    context.config().getInt(ConsumerConfig.SEND_BUFFER_CONFIG),
                    context.config().getInt(ConsumerConfig.RECEIVE_BUFFER_CONFIG));
            state = State.CONNECTING;
        } catch (IOException | CompletionException e) {
            fail(Causes.describe(Causes.unwrap(e)));
        }
    }

    private void negotiate() {
        state = State.NEGOTIATING;
        String version = Objects.toString(Connection.class.getPackage().getImplementationVersion(), "unknown");
        ApiVersionsRequestData body =
                new ApiVersionsRequestData().setClientSoftwareName("penstock").setClientSoftwareVersion(version);
        write(new Request<>(Api.API_VERSIONS, unused -> body, 0, this::onVersions, failure -> {}), (short)
                negotiationVersion);
    }

    private void onVersions(Response<ApiVersionsResponseData> response) {
        Errors error = Errors.forCode(response.body().errorCode());
        if (error == Errors.NONE) {
            versions = new BrokerVersions(response.body());
            state = State.READY;
            proven = false;
        } else if (error == Errors.UNSUPPORTED_VERSION && negotiationVersion > 0) {
            ApiVersionsResponseData.ApiVersion offered =
                    response.body().apiKeys().find(ApiMessageType.API_VERSIONS.apiKey());
            negotiationVersion = offered == null ? 0 : Math.min(offered.maxVersion(), negotiationVersion - 1);
            negotiate();
        } else {
            fail("it answered ApiVersions with " + error);
        }
    }

    private void sendNext() {
        Request<?> request = queue.remove();
        try {
            write(request, requireNonNull(versions).choose(request.api()));
        } catch (RuntimeException e) {
            // The request cannot be sent, because the broker is too old for it or a field is too long to write.
            clock.again();
            request.onFailure()
                    .accept(e instanceof KafkaException kafka ? kafka : new KafkaException(e.getMessage(), e));
        }
    }

    private void write(Request<?> request, short version) {
        correlationId = (correlationId + 1) & CORRELATION_ID_MASK;
        InFlightRequest<?> exchange =
                new InFlightRequest<>(request, version, correlationId, clock.now() + request.holdMs());
        selector.send(new NetworkSend(id, new ByteBufferSend(exchange.encode(context.clientId()))));
        inFlight = exchange;
        // The time spent connecting counts as waiting for an answer only if the connection has been failing.
        waitingSince = failing ? Math.min(waitingSince, exchange.answerDueAt()) : exchange.answerDueAt();
        clock.wakeAt(exchange.answerDueAt() + requestTimeoutMs);
    }

    void onReceive(ByteBuffer buffer) {
        if (inFlight != null) {
            complete(inFlight, buffer);
        } else if (state != State.CLOSED) {
            fail("it sent an answer that nobody asked for");
        }
    }

    private <R extends ApiMessage> void complete(InFlightRequest<R> exchange, ByteBuffer buffer) {
        Api<R> api = exchange.request().api();
        Response<R> response;
        try {
            response = exchange.decode(buffer);
        } catch (RuntimeException e) {
            fail("its answer to " + api.type().name + " cannot be read: " + e.getMessage());
            return;
        }
        inFlight = null;
        throttledUntil = clock.now() + api.throttleMs().applyAsInt(response.body());
        if (state == State.READY) {
            waitingSince = LoopClock.NEVER;
            answeredAt = clock.now();
            if (!proven) {
                proven = true;
                failing = false;
                reconnect.reset();
                context.problems().clear(route.address());
            }
        }
        exchange.request().onResponse().accept(response);
        if (api.type() != ApiMessageType.FETCH) {
            pool.release(buffer);
        }
    }

    /** The selector is about to close the connection for this reason. */
    void onResponseRefused(ResponseTooLargeException refusal) {
        tooLarge = refusal;
    }

    void onDisconnect(ChannelState channel) {
        ResponseTooLargeException refusedResponse = tooLarge;
        tooLarge = null;
        if (state == State.CLOSED || state == State.RESOLVING) {
            return;
        }
        AuthenticationException refusal = channel.exception();
        if (refusal != null) {
            failing = true;
            reconnect.holdFor(REFUSED_LOGIN_WAIT_MS);
            close(refusal);
            context.problems().raise(route.address(), "Broker " + route.address() + ": ", refusal);
        } else if (refusedResponse != null && state == State.READY && inFlight != null) {
            // Only a ready connection can trust the size: to a plaintext client, a TLS alert looks like the start of a
            // huge response.
            refuse(inFlight, refusedResponse);
        } else if (state == State.READY && inFlight == null) {
            // Brokers close idle connections.
            close(new DisconnectException(route.address() + " closed the connection"));
        } else if (state == State.NEGOTIATING || (state == State.READY && !proven)) {
            if (state == State.NEGOTIATING) {
                // Some Kafka-compatible services hang up on an ApiVersions version that they do not know.
                negotiationVersion = Math.min(negotiationVersion, 3);
            }
            fail("it hung up at the first request; check that security.protocol matches the broker's listener");
        } else if (channel.state() == ChannelState.State.AUTHENTICATE) {
            fail("it hung up during the handshake; check security.protocol and the credentials");
        } else {
            fail(state == State.READY ? "the connection broke" : "the connection was refused");
        }
    }

    /** A fetch can be made again without the partition that is too large, and the broker is not to blame. */
    private void refuse(InFlightRequest<?> exchange, ResponseTooLargeException refusal) {
        if (exchange.request().api().type() != ApiMessageType.FETCH) {
            fail(String.valueOf(refusal.getMessage()));
            return;
        }
        inFlight = null;
        waitingSince = LoopClock.NEVER;
        close(new DisconnectException("Closed the connection to " + route.address()));
        exchange.request().onFailure().accept(refusal);
    }

    private void fail(String reason) {
        String message = "Broker " + route.address() + " is not reachable: " + reason;
        context.problems().report(route.address(), message);
        if (state != State.READY) {
            attempts++;
        }
        failing = true;
        reconnect.fail();
        close(new DisconnectException(message));
    }

    /** Fails every request in the next round, so that no handler runs inside a step. */
    void close(KafkaException cause) {
        selector.close(id);
        state = State.CLOSED;
        if (inFlight != null) {
            queue.addFirst(inFlight.request());
            inFlight = null;
        }
        for (Request<?> request : queue) {
            context.mailbox().execute(() -> request.onFailure().accept(cause));
        }
        queue.clear();
    }
}
