package io.penstock.testkit;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** Kafka brokers in processes of their own, on loopback. They die with this JVM. */
public final class KafkaCluster extends KafkaClients {
    private final List<Broker> brokers;
    private final List<Broker> nodes;

    KafkaCluster(List<Broker> brokers, List<Broker> controllers) {
        super(addresses(brokers, ClusterBuilder.PLAINTEXT));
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

    /** A new proxy in front of the plaintext listeners. */
    public KafkaProxy proxy() {
        return new KafkaProxy(bootstrapServers());
    }

    @Override
    public synchronized void close() {
        super.close();
        killAll();
    }

    private static String addresses(List<Broker> brokers, String listener) {
        return brokers.stream().map(broker -> broker.address(listener)).collect(joining(","));
    }

    private static final class Shared {
        static final KafkaCluster CLUSTER = builder().start();
    }
}
