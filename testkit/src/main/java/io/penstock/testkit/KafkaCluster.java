package io.penstock.testkit;

import static java.util.stream.Collectors.joining;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.requests.MetadataResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Kafka brokers in processes of their own, on loopback. They die with this JVM. */
public final class KafkaCluster extends KafkaClients {
    private final List<Broker> brokers;
    private final List<Broker> nodes;
    private final @Nullable ControllerLink link;

    KafkaCluster(List<Broker> brokers, List<Broker> controllers, @Nullable ControllerLink link) {
        super(addresses(brokers, ClusterBuilder.PLAINTEXT));
        this.link = link;
        this.brokers = List.copyOf(brokers);
        this.nodes = Stream.concat(controllers.stream(), brokers.stream()).toList();
    }

    /** The single broker that all tests of this JVM share. Do not stop or close it. */
    public static KafkaCluster shared() {
        return Shared.CLUSTER;
    }

    public static ClusterBuilder builder() {
        return new ClusterBuilder();
    }

    public String bootstrapServers(String listener) {
        return addresses(brokers, listener);
    }

    public List<Broker> brokers() {
        return brokers;
    }

    /** Ids start at 1. */
    public Broker broker(int id) {
        return brokers.get(id - 1);
    }

    /** Starts every node that is not running, all at once, and waits for them. */
    public void startAll() {
        nodes.forEach(Broker::launch);
        nodes.forEach(Broker::awaitReady);
    }

    /** kill -9 of every node, the controller included. */
    public void killAll() {
        nodes.forEach(Broker::kill);
    }

    public void killAndStartAll() {
        killAll();
        startAll();
    }

    /**
     * Cuts one broker off from the controller alone, and waits until the other running brokers have dropped it. It goes
     * on answering clients with what it knew before, and still takes itself for the leader of its partitions.
     */
    public void cutOffFromController(int id) {
        Objects.requireNonNull(link, "A single broker is its own controller").cut(id);
        for (Broker other : brokers) {
            if (other.id() != id && other.isRunning()) {
                Blocking.until(() -> !lists(other, id), () -> "broker " + other.id() + " to drop broker " + id);
            }
        }
    }

    /** Ends every cut, without waiting for the brokers to catch up. */
    public void reconnectToController() {
        if (link != null) {
            link.mend();
        }
    }

    /** New clients, for the caller to close, that never ask this broker while it is cut off. This object's own may. */
    public KafkaClients clientsWithout(int id) {
        return new KafkaClients(
                addresses(brokers.stream().filter(broker -> broker.id() != id).toList(), ClusterBuilder.PLAINTEXT));
    }

    /** Kafka's admin client would choose for itself which broker to ask. */
    private static boolean lists(Broker asked, int id) throws IOException {
        short version = ApiKeys.METADATA.latestVersion(false);
        RequestHeader header = new RequestHeader(ApiKeys.METADATA, version, "testkit", 0);
        ByteBuffer request =
                new MetadataRequest.Builder(List.of(), false).build(version).serializeWithHeader(header);
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Utils.getPort(asked.address()))) {
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.writeInt(request.remaining());
            out.write(Utils.toArray(request));
            DataInputStream in = new DataInputStream(socket.getInputStream());
            AbstractResponse answer =
                    AbstractResponse.parseResponse(ByteBuffer.wrap(in.readNBytes(in.readInt())), header);
            return ((MetadataResponse) answer).brokersById().containsKey(id);
        }
    }

    /** A new proxy in front of the plaintext listeners. */
    public KafkaProxy proxy() {
        return new KafkaProxy(bootstrapServers());
    }

    @Override
    public synchronized void close() {
        super.close();
        killAll();
        if (link != null) {
            link.close();
        }
    }

    private static String addresses(List<Broker> brokers, String listener) {
        return brokers.stream().map(broker -> broker.address(listener)).collect(joining(","));
    }

    private static final class Shared {
        static final KafkaCluster CLUSTER = builder().start();
    }
}
