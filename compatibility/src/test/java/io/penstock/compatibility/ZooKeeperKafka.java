package io.penstock.compatibility;

import static org.awaitility.Awaitility.await;

import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One broker and its ZooKeeper, each in a process of its own. Owned by the test's thread. */
final class ZooKeeperKafka extends KafkaClients {

    private final String classPath;
    private final Path brokerConfig;
    private final ChildJvm zooKeeper;
    private ChildJvm broker;

    private ZooKeeperKafka(String address, String classPath, Path zooKeeperConfig, Path brokerConfig) {
        super(address);
        this.classPath = classPath;
        this.brokerConfig = brokerConfig;
        zooKeeper = run("org.apache.zookeeper.server.ZooKeeperServerMain", zooKeeperConfig);
        zooKeeper.awaitOutput("binding to port");
        startBroker();
    }

    static ZooKeeperKafka start(String classPath, Path home, List<String> settings) throws IOException {
        int zooKeeperPort = Loopback.freePort();
        String address = Loopback.HOST + ":" + Loopback.freePort();
        Path zooKeeperConfig = Files.write(
                home.resolve("zookeeper.properties"),
                List.of(
                        "clientPortAddress=" + Loopback.HOST,
                        "clientPort=" + zooKeeperPort,
                        "admin.enableServer=false",
                        "preAllocSize=1024",
                        "tickTime=500",
                        "dataDir=" + home.resolve("zookeeper")));
        List<String> all = new ArrayList<>(settings);
        all.addAll(List.of(
                "listeners=PLAINTEXT://" + address,
                "zookeeper.connect=" + Loopback.HOST + ":" + zooKeeperPort,
                "zookeeper.session.timeout.ms=8000",
                "zookeeper.connection.timeout.ms=60000",
                "log.dirs=" + home.resolve("data"),
                "log.cleaner.enable=false",
                "group.initial.rebalance.delay.ms=0",
                "group.min.session.timeout.ms=100",
                "offsets.topic.num.partitions=1",
                "offsets.topic.replication.factor=1",
                "transaction.abort.timed.out.transaction.cleanup.interval.ms=1000",
                "transaction.state.log.num.partitions=1",
                "transaction.state.log.replication.factor=1",
                "transaction.state.log.min.isr=1"));
        return new ZooKeeperKafka(
                address, classPath, zooKeeperConfig, Files.write(home.resolve("server.properties"), all));
    }

    /** A broker refuses to start while ZooKeeper still has the session of the one that was killed. */
    void killAndStart() {
        int known = zooKeeper.output().length();
        broker.kill();
        await().atMost(Duration.ofMinutes(2)).until(() -> zooKeeper.output().indexOf("Expiring session", known) >= 0);
        startBroker();
    }

    private void startBroker() {
        broker = run("kafka.Kafka", brokerConfig);
        broker.awaitOutput("] started");
    }

    private ChildJvm run(String mainClass, Path config) {
        return ChildJvm.start(classPath, ChildJvm.QUICK_START, mainClass, List.of(config.toString()));
    }
}
