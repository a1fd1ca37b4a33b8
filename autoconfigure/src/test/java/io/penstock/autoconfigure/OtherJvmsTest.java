package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Header;
import io.penstock.container.ListenerRegistry;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.Jdk;
import io.penstock.testkit.KafkaCluster;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** What only a JVM of its own can show: a newer Java, and a class path that lacks every optional library. */
class OtherJvmsTest {

    private static final int RECORDS = 200;
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    /** Every call blocks until all are running, which takes as many threads as there are records. */
    @EnableAutoConfiguration
    public static class Application {
        private final CountDownLatch running = new CountDownLatch(RECORDS);
        private final Set<String> threads = ConcurrentHashMap.newKeySet();

        public static void main(String[] args) {
            try (ConfigurableApplicationContext context = SpringApplication.run(Application.class, args)) {
                context.getBean(ListenerRegistry.class).awaitCaughtUp(Duration.ofSeconds(90));
                System.out.println("Ran on " + context.getBean(Application.class).threads);
            }
        }

        @ConsumerListener(topics = "${topic}")
        void on(String value, @Header("hops") Optional<Integer> hops) throws InterruptedException {
            threads.add(Thread.currentThread().getClass().getSimpleName());
            running.countDown();
            running.await();
        }
    }

    @Test
    void virtualThreadsAreNeverPinned(@TempDir Path directory) throws Exception {
        Jdk jdk = Jdk.newest();
        assumeTrue(jdk.release() >= 25, "Java 25 is not installed");
        Path recording = directory.resolve("pins.jfr");

        String output = run(
                directory,
                jdk.java(),
                withoutOptionalLibraries(),
                // With one carrier, a call that kept it while blocked would stop all the others.
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djdk.virtualThreadScheduler.maxPoolSize=1",
                "-Dspring.threads.virtual.enabled=true",
                "-XX:StartFlightRecording:settings=none,+jdk.VirtualThreadPinned#enabled=true,"
                        + "+jdk.VirtualThreadPinned#threshold=0ms,+jdk.VirtualThreadStart#enabled=true,filename="
                        + recording);

        assertThat(output).contains("Ran on [VirtualThread]");
        List<RecordedEvent> events = RecordingFile.readAllEvents(recording);
        assertThat(events.stream().map(event -> event.getEventType().getName()))
                .contains("jdk.VirtualThreadStart")
                .doesNotContain("jdk.VirtualThreadPinned");
    }

    @Test
    void runsWithoutAnyOptionalLibrary(@TempDir Path directory) throws Exception {
        assertThat(run(directory, Jdk.current().java(), withoutOptionalLibraries()))
                .contains("Ran on [");
    }

    /** Keeps the project's own classes, Spring's core, logging, and what the engine needs. */
    private static String withoutOptionalLibraries() {
        Pattern needed =
                Pattern.compile("(penstock-core|spring-(boot|boot-autoconfigure|core|context|beans|aop|expression)"
                        + "|micrometer-(observation|commons)|commons-logging|slf4j-api|logback-\\w+|kafka-clients|lz4-java|zstd-jni"
                        + "|snappy-java|jspecify)-[\\d.-]+(SNAPSHOT)?\\.jar|(test-)?classes");
        return Stream.of(CLASS_PATH.split(File.pathSeparator))
                .filter(entry ->
                        needed.matcher(Path.of(entry).getFileName().toString()).matches())
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static String run(Path directory, Path java, String classPath, String... flags) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        String topic = kafka.createTopic(1);
        kafka.sendNumbers(new TopicPartition(topic, 0), 0, RECORDS);
        List<String> command = new ArrayList<>(List.of(java.toString(), "-cp", classPath));
        command.addAll(ChildJvm.QUICK_START);
        command.addAll(List.of(flags));
        command.addAll(List.of(
                Application.class.getName(),
                "--topic=" + topic,
                "--penstock.bootstrap-servers=" + kafka.bootstrapServers(),
                "--penstock.group-id=" + topic,
                "--penstock.dispatch=poll-then-thread-pool",
                "--penstock.ordering=none",
                "--penstock.workers=" + RECORDS));
        Path log = directory.resolve("output.log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("ended").isTrue();
            return Files.readString(log);
        } finally {
            process.destroyForcibly();
        }
    }
}
