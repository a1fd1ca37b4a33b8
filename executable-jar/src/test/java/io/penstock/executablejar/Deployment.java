package io.penstock.executablejar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.Jdk;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.Loopback;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The executable jar in a process of its own, under the constraints of a container, and seen from outside. */
final class Deployment implements AutoCloseable {

    static final KafkaCluster KAFKA = SecuredKafka.shared().cluster();
    static final int PARTITIONS = 2;

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    /** What Boot's buildpack sets, and enough processors for the common pool to be used at all. */
    private static final List<String> FLAGS = List.of(
            "-XX:ActiveProcessorCount=8",
            "-XX:MaxDirectMemorySize=10M",
            "-Xmx256m",
            "-XX:MaxMetaspaceSize=128m",
            "-XX:ReservedCodeCacheSize=240M",
            "-Xss1M",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1");

    final ChildJvm process;
    private final String run = KafkaCluster.uniqueName("run");
    private final int port = Loopback.freePort();

    record Answer(int status, String text) {

        String at(String pointer) {
            JsonNode value = JsonMapper.shared().readTree(text).at(pointer);
            return value.isValueNode() ? value.asString() : value.toString();
        }
    }

    /** Creates the topics of these listeners, starts the jar with only those running, and waits until it has started. */
    Deployment(Jdk jdk, Path directory, List<String> listeners, String... arguments) throws IOException {
        // Nothing can be made below a plain file, not even by root.
        Path temp = Files.createFile(directory.resolve("file")).resolve("tmp");
        // Tomcat would otherwise want the temp folder for these two.
        Files.createDirectory(directory.resolve("public"));
        Path tomcat = Files.createDirectory(directory.resolve("tomcat"));

        List<String> command = new ArrayList<>(List.of(jdk.java().toString()));
        command.addAll(FLAGS);
        command.addAll(List.of(
                "-Djava.io.tmpdir=" + temp,
                "-jar",
                System.getProperty("application.jar"),
                "--run=" + run,
                "--server.port=" + port,
                "--server.tomcat.basedir=" + tomcat,
                "--spring.threads.virtual.enabled=" + (jdk.release() >= 21),
                "--penstock.bootstrap-servers=" + KAFKA.bootstrapServers(),
                "--penstock.auto-startup=false"));
        for (String listener : listeners) {
            createTopics(listener);
            command.add("--penstock.listeners." + listener + ".auto-startup=true");
        }
        command.addAll(List.of(arguments));
        process = ChildJvm.start(new ProcessBuilder(command).directory(directory.toFile()));
        process.awaitOutput("Started Application");
    }

    /** The name of the listener's topic, and of its group. */
    String topic(String listener) {
        return run + "-" + listener;
    }

    void createTopics(String listener) {
        KAFKA.createTopic(new NewTopic(topic(listener), PARTITIONS, (short) 1));
        KAFKA.createTopic(new NewTopic(topic(listener) + "-dlt", 1, (short) 1));
    }

    /** Sends orders of one key to partition 0, and returns the offset of the first. */
    long send(String listener, Order.Behaviour behaviour, List<String> ids) {
        long first = KAFKA.endOffset(new TopicPartition(topic(listener), 0));
        KAFKA.sendAll(ids.stream()
                .map(id -> JsonMapper.shared().writeValueAsBytes(new Order(id, behaviour)))
                .map(json -> new ProducerRecord<>(topic(listener), 0, "key".getBytes(UTF_8), json))
                .toList());
        return first;
    }

    /** The ids with this prefix that the listener has handled, in order. */
    List<String> handled(String listener, String idPrefix) {
        String start = "Handled by " + listener + ": ";
        return process.output()
                .lines()
                .filter(line -> line.startsWith(start + idPrefix))
                .map(line -> line.substring(start.length()))
                .toList();
    }

    long committed(String listener, int partition) {
        return KAFKA.committed(topic(listener), new TopicPartition(topic(listener), partition));
    }

    long letters(String listener) {
        return KAFKA.endOffset(new TopicPartition(topic(listener) + "-dlt", 0));
    }

    void awaitCaughtUp(String listener) {
        for (int number = 0; number < PARTITIONS; number++) {
            int partition = number;
            long end = KAFKA.endOffset(new TopicPartition(topic(listener), partition));
            eventually(() -> assertThat(Math.max(0, committed(listener, partition)))
                    .as(listener)
                    .isEqualTo(end));
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(50))
                .untilAsserted(assertion);
    }

    Answer get(String path) {
        return send(request(path));
    }

    Answer post(String path, Map<String, ?> body) {
        return send(request(path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body))));
    }

    /** Like {@link #post}, for a request that must succeed. */
    Answer perform(String path, Map<String, ?> body) {
        Answer answer = post(path, body);
        assertThat(answer.status()).as(answer.text()).isEqualTo(200);
        return answer;
    }

    /** The application's output goes to the test's report. */
    @Override
    public void close() {
        process.kill();
        String output = process.output();
        System.out.println(output);
        assertThat(output.lines())
                .filteredOn(line -> line.matches(".*(Wrong class loader|ClassNotFound|OutOfMemoryError).*"))
                .isEmpty();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://" + Loopback.HOST + ":" + port + path));
    }

    private static Answer send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
            return new Answer(response.statusCode(), response.body());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
