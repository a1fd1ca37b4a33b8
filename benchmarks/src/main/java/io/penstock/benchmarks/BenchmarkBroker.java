package io.penstock.benchmarks;

import io.penstock.benchmarks.plan.BrokerAccess;
import io.penstock.testkit.ClusterBuilder;
import io.penstock.testkit.Identity;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.springframework.util.FileSystemUtils;

/** One broker in its own process, which can be reached in plain text, over TLS, and through a slow proxy. */
final class BenchmarkBroker implements AutoCloseable {

    private static final String TLS = "TLS";

    private final Identity identity = Identity.generate("broker");
    private final Path data;
    private final KafkaCluster cluster;
    private final KafkaProxy slowProxy;

    BenchmarkBroker(Path data) {
        this.data = data;
        ClusterBuilder builder = KafkaCluster.builder();
        identity.keyProperties().forEach(builder::config);
        cluster = builder.fullSpeed("-Xms1g", "-Xmx1g")
                .dataDirectory(data)
                .listener(TLS, SecurityProtocol.SSL)
                // Long enough for two members that start together to join in one rebalance.
                .config("group.initial.rebalance.delay.ms", "40")
                // A KIP-848 member may learn its partitions only at its second heartbeat.
                .config("group.consumer.min.heartbeat.interval.ms", "500")
                .config("group.consumer.heartbeat.interval.ms", "500")
                // By default the files of a deleted topic stay for a minute, in which passes write many gigabytes.
                .config("log.segment.delete.delay.ms", "100")
                .config("log.initial.task.delay.ms", "100")
                .start();
        slowProxy = cluster.proxy();
        slowProxy.setLatency(Duration.ofMillis(20));
    }

    String servers() {
        return cluster.bootstrapServers();
    }

    /** The client keys that lead to the broker by this route. */
    Map<String, String> client(BrokerAccess route) {
        return switch (route) {
            case PLAIN -> Map.of("bootstrap.servers", servers());
            case DELAYED -> Map.of("bootstrap.servers", slowProxy.bootstrapServers());
            case TLS -> {
                Map<String, String> keys = new HashMap<>(identity.trustProperties());
                keys.put("bootstrap.servers", cluster.bootstrapServers(TLS));
                keys.put("security.protocol", "SSL");
                yield keys;
            }
        };
    }

    @Override
    public void close() throws IOException {
        try (cluster) {
            slowProxy.close();
            // After a kill, the next run would begin by recovering gigabytes of log.
            cluster.broker(1).stop();
        }
        // The broker renames a deleted partition's directory at once, but may have stopped before removing it.
        List<Path> deleted;
        try (Stream<Path> paths = Files.walk(data)) {
            deleted = paths.filter(path -> path.toString().endsWith("-delete") && !path.equals(data))
                    .toList();
        }
        for (Path directory : deleted) {
            FileSystemUtils.deleteRecursively(directory);
        }
    }
}
