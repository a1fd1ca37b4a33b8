package io.penstock.compatibility;

import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.Loopback;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The brokers to run against. Each starts when first needed, and ends with this JVM. */
enum BrokerRelease {
    /** With ZooKeeper, as 2.8 was run in production. */
    KAFKA_2_8 {
        @Override
        KafkaClients start() throws IOException {
            return withZooKeeper("kafka-2.8");
        }
    },
    KAFKA_3_7_TIERED {
        @Override
        KafkaClients start() throws IOException {
            return withZooKeeper(
                    "kafka-3.7",
                    "remote.log.storage.system.enable=true",
                    "remote.log.storage.manager.class.name=io.penstock.testkit.SlowRemoteStorage",
                    "remote.log.metadata.manager.listener.name=PLAINTEXT",
                    "rlmm.config.remote.log.metadata.topic.num.partitions=1",
                    "rlmm.config.remote.log.metadata.topic.replication.factor=1",
                    "remote.log.manager.task.interval.ms=500",
                    "log.retention.check.interval.ms=500");
        }
    },
    KAFKA_3_9 {
        @Override
        KafkaClients start() throws IOException {
            return KafkaCluster.builder().classPath(classPath("kafka-3.9")).start();
        }
    },
    KAFKA_4_4 {
        @Override
        KafkaClients start() {
            return SecuredKafka.shared().cluster();
        }
    };

    private KafkaClients running;

    abstract KafkaClients start() throws IOException;

    KafkaClients kafka() throws IOException {
        if (running == null) {
            running = start();
        }
        return running;
    }

    private static KafkaClients withZooKeeper(String module, String... settings) throws IOException {
        String classPath = classPath(module);
        Path home = Files.createTempDirectory(Path.of("target"), module).toAbsolutePath();
        int zooKeeperPort = Loopback.freePort();
        String address = Loopback.HOST + ":" + Loopback.freePort();
        Path zooKeeperConfig = Files.write(
                home.resolve("zookeeper.properties"),
                List.of(
                        "clientPortAddress=" + Loopback.HOST,
                        "clientPort=" + zooKeeperPort,
                        "admin.enableServer=false",
                        "preAllocSize=1024",
                        "dataDir=" + home.resolve("zookeeper")));
        Path brokerConfig = Files.write(
                home.resolve("server.properties"),
                Stream.concat(
                                Stream.of(settings),
                                Stream.of(
                                        "listeners=PLAINTEXT://" + address,
                                        "zookeeper.connect=" + Loopback.HOST + ":" + zooKeeperPort,
                                        "log.dirs=" + home.resolve("data"),
                                        "log.cleaner.enable=false",
                                        "group.initial.rebalance.delay.ms=0",
                                        "offsets.topic.num.partitions=1",
                                        "offsets.topic.replication.factor=1"))
                        .toList());
        run(classPath, "org.apache.zookeeper.server.ZooKeeperServerMain", zooKeeperConfig)
                .awaitOutput("binding to port");
        run(classPath, "kafka.Kafka", brokerConfig).awaitOutput("] started");
        return new KafkaClients(address);
    }

    private static String classPath(String module) throws IOException {
        return Files.readString(Path.of("..", module, "target", "broker.classpath"));
    }

    private static ChildJvm run(String classPath, String mainClass, Path config) {
        return ChildJvm.start(classPath, ChildJvm.QUICK_START, mainClass, List.of(config.toString()));
    }
}
