package io.penstock.compatibility;

import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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

    /** kill -9, and a start with the same data and ports. */
    void killAndStart() {
        if (running instanceof KafkaCluster cluster) {
            cluster.killAndStartAll();
        } else {
            ((ZooKeeperKafka) running).killAndStart();
        }
    }

    private static KafkaClients withZooKeeper(String module, String... settings) throws IOException {
        return ZooKeeperKafka.start(
                classPath(module),
                Files.createTempDirectory(Path.of("target"), module).toAbsolutePath(),
                List.of(settings));
    }

    private static String classPath(String module) throws IOException {
        return Files.readString(Path.of("..", module, "target", "broker.classpath"));
    }
}
