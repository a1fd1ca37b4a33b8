package io.penstock.testkit;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One node of a {@link KafkaCluster}. It keeps its ports and data across restarts. Owned by the test's thread. */
public final class Broker {
    private final int id;
    private final Map<String, Integer> ports;
    private final Properties config = new Properties();
    private final Function<Path, ChildJvm> launcher;
    private @Nullable ChildJvm jvm;

    Broker(int id, Map<String, Integer> ports, Map<String, String> config, Function<Path, ChildJvm> launcher) {
        this.id = id;
        this.ports = ports;
        this.config.putAll(config);
        this.launcher = launcher;
    }

    public int id() {
        return id;
    }

    /** Host and port of the plaintext listener. */
    public String address() {
        return address(ClusterBuilder.PLAINTEXT);
    }

    public String address(String listener) {
        return Loopback.address(Objects.requireNonNull(ports.get(listener), () -> "No listener " + listener));
    }

    /** The latest process, for its output and for signals. */
    public ChildJvm jvm() {
        return Objects.requireNonNull(jvm, "The broker was never started");
    }

    public boolean isRunning() {
        return jvm != null && jvm.isAlive();
    }

    /** Takes effect at the next start. */
    public void configure(String key, String value) {
        config.setProperty(key, value);
    }

    /** Starts the node unless it is running, and waits until it serves requests. */
    public void start() {
        launch();
        awaitReady();
    }

    /** A controlled shutdown. */
    public void stop() {
        jvm().stop();
    }

    /** kill -9. */
    public void kill() {
        if (jvm != null) {
            jvm.kill();
        }
    }

    public void restart() {
        stop();
        start();
    }

    void launch() {
        if (!isRunning()) {
            jvm = launcher.apply(Blocking.call(this::writeConfig));
        }
    }

    void awaitReady() {
        jvm().awaitOutput("Kafka Server started");
        for (int port : ports.values()) {
            jvm().awaitWhileAlive(() -> Loopback.accepts(port), "port " + port + " was open");
        }
    }

    private Path writeConfig() throws IOException {
        Path file = Scratch.directory("config").resolve("server.properties");
        try (Writer out = Files.newBufferedWriter(file)) {
            config.store(out, null);
        }
        return file;
    }
}
