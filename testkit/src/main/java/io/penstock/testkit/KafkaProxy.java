package io.penstock.testkit;

import static java.util.stream.Collectors.joining;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A plaintext proxy in front of loopback brokers, which cuts, delays and rewrites. It puts its own ports into the
 * addresses that brokers give out, so it needs nothing of them and affects only clients that bootstrap from it. Safe
 * for any thread.
 */
public final class KafkaProxy implements AutoCloseable {
    private final Map<Integer, ServerSocket> frontsByBrokerPort = new ConcurrentHashMap<>();
    private final Set<ProxyConnection> connections = ConcurrentHashMap.newKeySet();
    private final List<Fault> faults = new CopyOnWriteArrayList<>();
    private final Queue<ProxiedRequest> requests = new ConcurrentLinkedQueue<>();
    private final Queue<RuntimeException> ownFailures = new ConcurrentLinkedQueue<>();
    private final String bootstrapServers;
    private volatile Duration latency = Duration.ZERO;
    private volatile boolean reachable = true;

    public KafkaProxy(String brokerAddresses) {
        bootstrapServers = Arrays.stream(brokerAddresses.split(","))
                .map(address -> Integer.parseInt(address.substring(address.lastIndexOf(':') + 1)))
                .map(port -> Loopback.address(frontPort(port)))
                .collect(joining(","));
    }

    public String bootstrapServers() {
        return bootstrapServers;
    }

    /** Begins to describe a fault. */
    public Fault on(ApiKeys api) {
        return new Fault(this, api);
    }

    /** Adds this much to every round trip. */
    public void setLatency(Duration roundTrip) {
        latency = roundTrip;
    }

    public void cutConnections() {
        connections.forEach(ProxyConnection::close);
    }

    /** While false, every connection is closed as soon as it is made. */
    public void setReachable(boolean value) {
        reachable = value;
        if (!value) {
            cutConnections();
        }
    }

    /** The requests of this API so far, oldest first. Produce requests are not kept. */
    public List<ProxiedRequest> requests(ApiKeys api) {
        return requests.stream().filter(request -> request.api() == api).toList();
    }

    public int openConnections() {
        return connections.size();
    }

    /** Fails if a fault's own code threw, which a client would have taken for one more disconnect. */
    @Override
    public void close() {
        frontsByBrokerPort.values().forEach(KafkaProxy::closeSocket);
        setReachable(false);
        RuntimeException failure = ownFailures.peek();
        if (failure != null) {
            throw new IllegalStateException("The proxy failed", failure);
        }
    }

    Duration latency() {
        return latency;
    }

    void arm(Fault fault) {
        faults.add(fault);
    }

    void disarm(Fault fault) {
        faults.remove(fault);
    }

    List<Fault> faultsFor(ProxiedRequest request) {
        return faults.stream().filter(fault -> fault.matches(request)).toList();
    }

    void record(ProxiedRequest request) {
        if (request.api() != ApiKeys.PRODUCE) {
            requests.add(request);
        }
    }

    void report(RuntimeException failure) {
        ownFailures.add(failure);
    }

    void forget(ProxyConnection connection) {
        connections.remove(connection);
    }

    /** Replaces the brokers' ports in a response with the proxy's. */
    byte[] redirect(ProxiedRequest request, byte[] frame) {
        boolean mayNameAnotherLeader =
                (request.api() == ApiKeys.FETCH || request.api() == ApiKeys.PRODUCE) && frontsByBrokerPort.size() > 1;
        if (request.api() != ApiKeys.METADATA && request.api() != ApiKeys.FIND_COORDINATOR && !mayNameAnotherLeader) {
            return frame;
        }
        ApiMessage response = request.decodeResponse(frame);
        if (response instanceof MetadataResponseData metadata) {
            metadata.brokers().forEach(node -> node.setPort(frontPort(node.port())));
        } else if (response instanceof FindCoordinatorResponseData found) {
            found.setPort(frontPort(found.port()));
            found.coordinators().forEach(node -> node.setPort(frontPort(node.port())));
        } else if (response instanceof FetchResponseData fetched) {
            fetched.nodeEndpoints().forEach(node -> node.setPort(frontPort(node.port())));
        } else if (response instanceof ProduceResponseData produced) {
            produced.nodeEndpoints().forEach(node -> node.setPort(frontPort(node.port())));
        }
        return request.encodeResponse(response, request.version());
    }

    static void closeSocket(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private int frontPort(int brokerPort) {
        return brokerPort <= 0
                ? brokerPort
                : frontsByBrokerPort.computeIfAbsent(brokerPort, this::listen).getLocalPort();
    }

    private ServerSocket listen(int brokerPort) {
        ServerSocket front = Blocking.call(() -> new ServerSocket(0, 128, InetAddress.getLoopbackAddress()));
        Blocking.daemon("proxy-acceptor", () -> {
                    while (!front.isClosed()) {
                        accept(front, brokerPort);
                    }
                })
                .start();
        return front;
    }

    private void accept(ServerSocket front, int brokerPort) {
        Socket client = null;
        try {
            client = front.accept();
            ProxyConnection connection =
                    new ProxyConnection(this, client, new Socket(InetAddress.getLoopbackAddress(), brokerPort));
            connections.add(connection);
            if (reachable) {
                connection.start();
            } else {
                connection.close();
            }
        } catch (IOException brokerDownOrProxyClosed) {
            if (client != null) {
                closeSocket(client);
            }
        }
    }
}
