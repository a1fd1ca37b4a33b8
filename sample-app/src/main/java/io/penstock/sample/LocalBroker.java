package io.penstock.sample;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.FileSystemUtils;

/** A real Apache Kafka broker inside this process, so that the sample needs nothing installed. */
final class LocalBroker implements DisposableBean {

    private static final String SERVERS = "penstock.bootstrap-servers";

    private final Path directory = Files.createTempDirectory("penstock-sample");
    private final String address;
    private final KafkaRaftServer server;

    private LocalBroker() throws Exception {
        String controller;
        try (ServerSocket first = freePort();
                ServerSocket second = freePort()) {
            address = "127.0.0.1:" + first.getLocalPort();
            controller = "127.0.0.1:" + second.getLocalPort();
        }
        Map<String, String> config = new HashMap<>();
        config.put("process.roles", "broker,controller");
        config.put("node.id", "1");
        config.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
        config.put("controller.listener.names", "CONTROLLER");
        config.put("controller.quorum.voters", "1@" + controller);
        config.put("log.dirs", directory.toString());
        config.put("offsets.topic.replication.factor", "1");
        config.put("transaction.state.log.num.partitions", "1");
        config.put("transaction.state.log.replication.factor", "1");
        config.put("transaction.state.log.min.isr", "1");
        config.put("offsets.topic.num.partitions", "1");
        config.put("group.initial.rebalance.delay.ms", "0");
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                .setNodeId(1)
                .setClusterId(Uuid.randomUuid().toString())
                .setControllerListenerName("CONTROLLER")
                .setMetadataLogDirectory(directory.toString())
                .addDirectory(directory.toString())
                .run();
        server = new KafkaRaftServer(new KafkaConfig(config), Time.SYSTEM);
        server.startup();
    }

    static void startUnlessConfigured(ConfigurableApplicationContext context) {
        if (configuredServers(context.getEnvironment()).isPresent()) {
            return;
        }
        LocalBroker broker;
        try {
            broker = new LocalBroker();
        } catch (Exception e) {
            throw new IllegalStateException("Could not start a local broker; name your own with " + SERVERS, e);
        }
        LoggerFactory.getLogger(LocalBroker.class).info("Started a Kafka broker at {}", broker.address);
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource("localBroker", Map.of(SERVERS, broker.address)));
        // Registered before any other bean, and so destroyed after all of them.
        ((GenericApplicationContext) context)
                .getDefaultListableBeanFactory()
                .registerDisposableBean("localBroker", broker);
    }

    /** The second property is the one that {@code @EmbeddedKafka} sets. */
    static Optional<List<String>> configuredServers(Environment environment) {
        return Stream.of(SERVERS, "spring.kafka.bootstrap-servers")
                .map(name -> Binder.get(environment)
                        .bind(name, Bindable.listOf(String.class))
                        .orElseGet(List::of))
                .filter(servers -> !servers.isEmpty())
                .findFirst();
    }

    @Override
    public void destroy() throws IOException {
        server.shutdown();
        server.awaitShutdown();
        FileSystemUtils.deleteRecursively(directory);
    }

    private static ServerSocket freePort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}
