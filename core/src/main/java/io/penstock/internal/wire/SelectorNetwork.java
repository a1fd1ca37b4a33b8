package io.penstock.internal.wire;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.memory.MemoryPool;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.network.NetworkReceive;
import org.apache.kafka.common.network.Selector;
import org.apache.kafka.common.protocol.ApiMessage;

/** The network, on Kafka's selector. Owned by the engine thread, but for {@link #wakeup} and {@link #isReachable}. */
public final class SelectorNetwork implements Network, AutoCloseable {

    private static final String DIRECT_MEMORY = "direct memory";
    private static final long UNREACHABLE_AFTER_MS = 10_000;

    private final StepContext context;
    private final BufferPool pool;
    private final Login login;
    private final Selector selector;
    private final Map<Route, Connection> byRoute = new HashMap<>();
    private final Map<String, Connection> byId = new HashMap<>();
    private final List<Connection> connections = new ArrayList<>();
    private long lastAnswerAt = -1;
    private volatile long unreachableAt = LoopClock.NEVER;

    public SelectorNetwork(StepContext context, BufferPool pool, Metrics metrics) {
        this.context = context;
        this.pool = pool;
        this.login = new Login(context, this::buffersFor);
        long maxIdleMs = context.config().getLong(ConsumerConfig.CONNECTIONS_MAX_IDLE_MS_CONFIG);
        this.selector = KafkaClientsCompat.selector(maxIdleMs, metrics, login, context.clientId());
    }

    private MemoryPool buffersFor(String id, SelectionKey key) {
        String protocol = context.config().getString(CommonClientConfigs.SECURITY_PROTOCOL_CONFIG);
        boolean encrypted = protocol.toUpperCase(Locale.ROOT).endsWith("SSL");
        return new ChannelBuffers(
                pool,
                encrypted ? null : (SocketChannel) key.channel(),
                requireNonNull(byId.get(id))::onResponseRefused);
    }

    @Override
    public <R extends ApiMessage> void send(Route route, Request<R> request) {
        Connection connection = byRoute.get(route);
        if (connection == null) {
            connection = new Connection(route, context, selector, pool);
            byRoute.put(route, connection);
            byId.put(connection.id(), connection);
            connections.add(connection);
        }
        connection.enqueue(request);
    }

    @Override
    public void disconnect(Route route) {
        Connection connection = byRoute.get(route);
        if (connection != null) {
            connection.close(new DisconnectException("Closed the connection to " + route.address()));
        }
    }

    /** Connects, sends and times out. */
    public void step() {
        if (!login.isReady()) {
            unreachableAt = Math.min(unreachableAt, context.clock().now() + UNREACHABLE_AFTER_MS);
            return;
        }
        long waitingSince = LoopClock.NEVER;
        boolean failing = false;
        // The loop uses an index because a handler may add a connection to the list.
        for (int i = 0; i < connections.size(); i++) {
            Connection connection = connections.get(i);
            connection.step();
            waitingSince = Math.min(waitingSince, connection.waitingSince());
            failing |= connection.isFailing();
        }
        if (failing && lastAnswerAt < 0) {
            unreachableAt = 0;
        } else if (waitingSince == LoopClock.NEVER) {
            unreachableAt = LoopClock.NEVER;
        } else {
            unreachableAt = Math.max(waitingSince, lastAnswerAt) + UNREACHABLE_AFTER_MS;
        }
    }

    /** Waits for the sockets. {@link #deliver} must follow. */
    public void await(long timeoutMs) {
        try {
            selector.poll(timeoutMs);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (OutOfMemoryError e) {
            if (!DirectBuffers.isShortage(e)) {
                throw e;
            }
            startAfreshWithoutDirectMemory(e);
        }
    }

    /**
     * Even the smallest read or write needs a temporary direct buffer. The error does not say which channel it left half way,
     * so all are closed, and their requests are made again as after any broken connection.
     */
    private void startAfreshWithoutDirectMemory(OutOfMemoryError error) {
        String message = "Direct memory is used up, and sockets need a little; raise -XX:MaxDirectMemorySize ("
                + error.getMessage() + ")";
        context.problems().report(DIRECT_MEMORY, message);
        pool.clear();
        connections.forEach(connection -> connection.close(new DisconnectException(message)));
    }

    /** Runs the handlers of what has arrived. */
    public void deliver() {
        if (!selector.completedReceives().isEmpty()) {
            for (NetworkReceive receive : List.copyOf(selector.completedReceives())) {
                Connection connection = requireNonNull(byId.get(receive.source()));
                connection.onReceive(receive.payload());
                lastAnswerAt = Math.max(lastAnswerAt, connection.answeredAt());
            }
            selector.clearCompletedReceives();
            context.problems().clear(DIRECT_MEMORY);
            if (lastAnswerAt == context.clock().now()) {
                connections.forEach(Connection::forgiveIfUnused);
            }
        }
        if (!selector.disconnected().isEmpty()) {
            Map.copyOf(selector.disconnected())
                    .forEach((id, state) -> requireNonNull(byId.get(id)).onDisconnect(state));
        }
    }

    public void wakeup() {
        selector.wakeup();
    }

    public boolean isReachable(long now) {
        return now < unreachableAt;
    }

    @Override
    public void close() {
        selector.close();
        pool.clear();
    }
}
