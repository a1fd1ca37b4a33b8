package io.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.IntFunction;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;

/**
 * Describes a cluster. Brokers are numbered from 1. A single broker is its own controller; several get a controller
 * in a further process, so that any number of them may be down.
 */
public final class ClusterBuilder {
    static final String PLAINTEXT = "PLAINTEXT";

    private static final String CONTROLLER = "CONTROLLER";
    private static final int SEPARATE_CONTROLLER_ID = 100;
    private static final String KEPT_CLUSTER_ID = "cGVuc3RvY2stdGVzdGtpdA";
    private static final List<String> LOGGING = List.of(
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info");

    private final Map<String, String> overrides = new HashMap<>();
    private final Map<String, IntFunction<String>> perBroker = new HashMap<>();
    private final Map<String, SecurityProtocol> listeners = new LinkedHashMap<>();
    private final List<String> formatOptions = new ArrayList<>();
    private List<String> jvmFlags = ChildJvm.QUICK_START;
    private boolean tunedForTests = true;
    private int size = 1;
    private @Nullable Path dataDirectory;
    private @Nullable String classPath;

    ClusterBuilder() {
        listeners.put(PLAINTEXT, SecurityProtocol.PLAINTEXT);
    }

    public ClusterBuilder brokers(int count) {
        size = count;
        return this;
    }

    public ClusterBuilder config(String key, String value) {
        overrides.put(key, value);
        return this;
    }

    public ClusterBuilder configPerBroker(String key, IntFunction<String> valueForId) {
        perBroker.put(key, valueForId);
        return this;
    }

    /** A listener beside the plaintext one; {@link KafkaCluster#bootstrapServers(String)} gives its address. */
    public ClusterBuilder listener(String name, SecurityProtocol protocol) {
        listeners.put(name, protocol);
        return this;
    }

    /** Options for {@code kafka-storage format}, such as {@code --add-scram}. */
    public ClusterBuilder formatOptions(String... options) {
        formatOptions.addAll(List.of(options));
        return this;
    }

    /** For benchmarks: exactly these JVM flags, and Kafka's own thread counts and timers. */
    public ClusterBuilder fullSpeed(String... flags) {
        jvmFlags = List.of(flags);
        tunedForTests = false;
        return this;
    }

    /** Keeps the data in this directory, where a later cluster of the same size finds it again. */
    public ClusterBuilder dataDirectory(Path directory) {
        dataDirectory = directory.toAbsolutePath();
        return this;
    }

    /** The jars of another KRaft release, with slf4j-simple. */
    public ClusterBuilder classPath(String brokerClassPath) {
        classPath = brokerClassPath;
        return this;
    }

    public KafkaCluster start() {
        Path data = dataDirectory == null ? Scratch.directory("data") : dataDirectory;
        String clusterId = dataDirectory == null ? Uuid.randomUuid().toString() : KEPT_CLUSTER_ID;
        int controllerId = size == 1 ? 1 : SEPARATE_CONTROLLER_ID;
        int port = Loopback.freePort();
        ControllerLink link = size == 1 ? null : new ControllerLink(port);
        Quorum quorum = new Quorum(clusterId, controllerId, port, link == null ? port : link.port(), data);
        List<Broker> brokers = new ArrayList<>();
        for (int id = 1; id <= size; id++) {
            brokers.add(node(id, quorum));
        }
        KafkaCluster cluster =
                new KafkaCluster(brokers, size == 1 ? List.of() : List.of(node(controllerId, quorum)), link);
        try {
            cluster.startAll();
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
        return cluster;
    }

    private Broker node(int id, Quorum quorum) {
        Map<String, String> config = settings("broker.properties");
        if (tunedForTests) {
            config.putAll(settings("broker-for-tests.properties"));
        }
        Map<String, Integer> ports = new LinkedHashMap<>();
        List<String> roles = new ArrayList<>();
        if (id != SEPARATE_CONTROLLER_ID) {
            roles.add("broker");
            listeners.keySet().forEach(name -> ports.put(name, Loopback.freePort()));
            config.put("advertised.listeners", endpoints(ports));
            config.put("inter.broker.listener.name", PLAINTEXT);
            perBroker.forEach((key, value) -> config.put(key, value.apply(id)));
        } else {
            config.put("advertised.listeners", endpoints(Map.of(CONTROLLER, quorum.advertisedPort())));
        }
        if (id == quorum.controllerId()) {
            roles.add("controller");
            ports.put(CONTROLLER, quorum.port());
        }
        config.put("node.id", Integer.toString(id));
        config.put("process.roles", String.join(",", roles));
        config.put("listeners", endpoints(ports));
        config.put("listener.security.protocol.map", CONTROLLER + ":PLAINTEXT," + join(listeners, ":"));
        config.put("controller.listener.names", CONTROLLER);
        config.put("controller.quorum.voters", quorum.controllerId() + "@" + Loopback.address(quorum.advertisedPort()));
        config.put("log.dirs", quorum.data().resolve("node-" + id).toString());
        config.put("offsets.topic.replication.factor", Integer.toString(Math.min(size, 3)));
        config.putAll(overrides);
        return new Broker(id, ports, config, file -> launch(file, quorum.clusterId()));
    }

    private ChildJvm launch(Path configFile, String clusterId) {
        List<String> flags = new ArrayList<>(jvmFlags);
        flags.addAll(LOGGING);
        List<String> args = new ArrayList<>(List.of(configFile.toString(), "--cluster-id=" + clusterId));
        args.addAll(formatOptions);
        String jars = classPath == null ? defaultClassPath() : classPath;
        return ChildJvm.start(jars, flags, BrokerMain.class.getName(), args);
    }

    private static String endpoints(Map<String, Integer> ports) {
        return join(ports, "://" + Loopback.HOST + ":");
    }

    private static String join(Map<String, ?> entries, String separator) {
        return entries.entrySet().stream()
                .map(entry -> entry.getKey() + separator + entry.getValue())
                .collect(joining(","));
    }

    private static String defaultClassPath() {
        try (InputStream in = resource("broker.classpath")) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, String> settings(String name) {
        Properties properties = new Properties();
        try (InputStream in = resource(name)) {
            properties.load(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Map<String, String> settings = new HashMap<>();
        properties.stringPropertyNames().forEach(key -> settings.put(key, properties.getProperty(key)));
        return settings;
    }

    private static InputStream resource(String name) {
        return Objects.requireNonNull(
                ClusterBuilder.class.getResourceAsStream(name), () -> name + " is missing: build testkit with Maven");
    }

    private record Quorum(String clusterId, int controllerId, int port, int advertisedPort, Path data) {}
}
