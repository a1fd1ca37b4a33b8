package io.penstock.executablejar;

import static io.penstock.executablejar.Deployment.KAFKA;
import static io.penstock.executablejar.Deployment.eventually;
import static io.penstock.executablejar.Order.Behaviour.FAIL_UNTIL_REPAIRED;
import static io.penstock.executablejar.Order.Behaviour.KILL_THE_LISTENER_ONCE;
import static io.penstock.executablejar.Order.Behaviour.OUTLAST_A_STOP;
import static io.penstock.executablejar.Order.Behaviour.SUCCEED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.executablejar.Deployment.Answer;
import io.penstock.testkit.Jdk;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One application for each Java serves all these tests, so each leaves it healthy, and the last one ends it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class WebApplicationChecks {

    private static final String POOL = "poll-then-thread-pool";

    @AutoClose
    private Deployment app;

    abstract Jdk jdk();

    @BeforeAll
    void deploy(@TempDir Path directory) throws IOException {
        app = new Deployment(
                jdk(),
                directory,
                List.of("threaded", "pooled", "batched", "staged", "acknowledged"),
                // A stop that waited for this would outlast the test's patience.
                "--spring.lifecycle.timeout-per-shutdown-phase=10m");
    }

    @ParameterizedTest
    @ValueSource(strings = {"threaded", "pooled", "batched", "staged", "acknowledged"})
    void eachFormOfListenerHandlesAKeyOnceAndInOrder(String listener) {
        List<String> ids = IntStream.range(0, 100).mapToObj(i -> "plain-" + i).toList();

        app.send(listener, SUCCEED, ids);

        app.awaitCaughtUp(listener);
        assertThat(app.handled(listener, "plain-")).isEqualTo(ids);
        app.process.awaitOutput("Event of " + listener + ": Assigned");
        assertThat(app.get("/actuator/prometheus").text().lines())
                .anyMatch(line -> line.startsWith("penstock_records_total{")
                        && line.contains("listener=\"" + listener + "\",outcome=\"succeeded\"")
                        && Double.parseDouble(line.substring(line.lastIndexOf(' '))) >= ids.size());
    }

    @Test
    void resultsAndLettersArePublishedExactlyOnce() {
        app.createTopics("once");
        app.createTopics("results");
        List<String> ids = IntStream.range(0, 200).mapToObj(i -> "paid-" + i).toList();
        app.send("once", SUCCEED, ids.subList(0, 100));
        app.send("once", FAIL_UNTIL_REPAIRED, List.of("unpaid"));
        app.send("once", SUCCEED, ids.subList(100, 200));

        app.perform("/listeners/once/start", Map.of());
        app.awaitCaughtUp("once");

        assertThat(Deployment.KAFKA.readCommitted(app.topic("results")))
                .extracting(result -> new String(result.value(), UTF_8))
                .isEqualTo(ids);
        assertThat(Deployment.KAFKA.readCommitted(app.topic("once") + "-dlt")).hasSize(1);
        Deployment.eventually(
                () -> assertThat(report("once").at("/results/sent")).isEqualTo("200"));
        assertThat(Long.parseLong(report("once").at("/transactions/committed"))).isPositive();
        app.perform("/listeners/once/stop", Map.of());
    }

    @Test
    void aStageThatFailsOnTheCommonPoolGetsItsLetterAndItsReplay() {
        app.send("staged", FAIL_UNTIL_REPAIRED, List.of("late"));

        app.awaitCaughtUp("staged");
        assertThat(app.letters("staged")).isOne();
        app.process.awaitOutput("Observed an attempt");
        assertThat(operate("staged", "replay", Map.of()).at("/failedAgain")).isEqualTo("1");
        app.perform("/orders/late/repair", Map.of());
        assertThat(operate("staged", "replay", Map.of()).at("/succeeded")).isEqualTo("1");
        assertThat(app.handled("staged", "late")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"threaded", "pooled"})
    void stuckRecordsAreFoundSkippedDeadLetteredAndReplayed(String listener) {
        String stuck = "stuck-" + listener;
        long first = app.send(listener, FAIL_UNTIL_REPAIRED, List.of(stuck + "-skipped", stuck + "-lettered"));

        awaitStall(listener, first);
        operate(listener, "skip", Map.of("partition", 0, "offset", first));
        awaitStall(listener, first + 1);
        operate(listener, "dead-letter", Map.of("partition", 0, "offset", first + 1));
        app.awaitCaughtUp(listener);
        assertThat(app.letters(listener)).isOne();

        app.perform("/orders/" + stuck + "-lettered/repair", Map.of());
        assertThat(operate(listener, "replay", Map.of()).at("/succeeded")).isEqualTo("1");
        assertThat(app.handled(listener, stuck)).containsExactly(stuck + "-lettered");
        awaitHealth("UP");
    }

    @ParameterizedTest
    @ValueSource(strings = {"threaded", "pooled"})
    void aListenerIsPausedMovedAndResumed(String listener) {
        app.send(listener, SUCCEED, List.of("before-the-pause"));
        app.awaitCaughtUp(listener);
        operate(listener, "pause", Map.of());
        assertThat(report(listener).at("/state")).isEqualTo("paused");
        long first = app.send(listener, SUCCEED, List.of("moved-0", "moved-1", "moved-2"));

        operate(listener, "seek", Map.of("partition", 0, "to", first + 2));
        assertThat(app.committed(listener, 0)).isEqualTo(first + 2);
        operate(listener, "resume", Map.of());

        app.awaitCaughtUp(listener);
        assertThat(app.handled(listener, "moved-")).containsExactly("moved-2");
    }

    @Test
    void workersAndRateAreChangedAndBadRequestsRefused() {
        operate("pooled", "workers", Map.of("to", 3));
        operate("pooled", "rate-limit", Map.of("to", 5000));

        Answer all = app.get("/actuator/penstock");
        assertThat(all.at("/listeners/pooled/settings/workers")).isEqualTo("3");
        assertThat(all.at("/listeners/pooled/settings/rate-limit")).isEqualTo("5000.0");
        assertThat(app.post("/actuator/penstock/pooled/pause", Map.of("partiton", 0))
                        .status())
                .isEqualTo(400);
        assertThat(app.post("/actuator/penstock/pooled/resume", Map.of("operation", "pause"))
                        .status())
                .isEqualTo(400);
        assertThat(app.post("/actuator/penstock/threaded/workers", Map.of("to", 3))
                        .status())
                .isEqualTo(409);
        assertThat(report("pooled").at("/state")).isEqualTo("running");
    }

    @Test
    void aListenerThatTheCommonPoolCreatesAndRestartsLogsInAndFindsItsPlugIns() {
        Map<String, String> settings = new HashMap<>(Map.of(
                "dispatch",
                POOL,
                "on-failure",
                "dead-letter",
                "value-deserializer",
                OrderDeserializer.class.getName()));
        SecuredKafka.shared()
                .password(SecurityProtocol.SASL_SSL, "SCRAM-SHA-512", SecuredKafka.USER, SecuredKafka.PASSWORD)
                .forEach((key, value) -> settings.put(
                        key.equals("bootstrap.servers") ? "bootstrap-servers" : "properties." + key, value));
        create("secured", settings);
        KAFKA.send(app.topic("secured"), null, "unrepaired");
        app.awaitCaughtUp("secured");
        assertThat(app.letters("secured")).isOne();

        app.perform("/listeners/secured/stop", Map.of());
        assertThat(app.post("/actuator/penstock/secured/resume", Map.of()).status())
                .isEqualTo(409);
        app.perform("/orders/repaired/repair", Map.of());
        KAFKA.send(app.topic("secured"), null, "repaired");
        app.perform("/listeners/secured/start", Map.of());

        app.awaitCaughtUp("secured");
        assertThat(app.handled("secured", "")).containsExactly("repaired");
        assertThat(app.process.output()).doesNotContain(SecuredKafka.PASSWORD);
        remove("secured");
    }

    @ParameterizedTest
    @ValueSource(strings = {"thread-per-consumer", POOL})
    void aBacklogFarAboveTheDirectMemoryIsRead(String dispatch) {
        String listener = "backlog-" + dispatch;
        app.createTopics(listener);
        List.of("none", "gzip", "lz4").forEach(codec -> sendNoise(listener, codec, codec.equals("gzip") ? 10 : 300));

        app.perform("/listeners/" + listener + "/create", Map.of("dispatch", dispatch));

        app.awaitCaughtUp(listener);
        assertThat(app.process.output()).doesNotContain("Event of " + listener + ": Died");
        remove(listener);
    }

    @Test
    void aBurstOfLettersFarAboveTheDirectMemoryIsWritten() {
        app.createTopics("burst");
        for (int i = 0; i < 20; i++) {
            KAFKA.send(app.topic("burst"), null, "x".repeat(900_000));
        }

        app.perform(
                "/listeners/burst/create",
                Map.of(
                        "dispatch",
                        POOL,
                        "on-failure",
                        "dead-letter",
                        "circuit-breaker.enabled",
                        "false",
                        "value-deserializer",
                        OrderDeserializer.class.getName()));

        app.awaitCaughtUp("burst");
        assertThat(app.letters("burst")).isEqualTo(20);
        remove("burst");
    }

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "zstd"})
    void aCodecThatNeedsTheTempFolderSaysSo(String codec) {
        create(codec, Map.of("stall-timeout", "300ms"));

        sendNoise(codec, codec, 2);

        eventually(() -> assertThat(report(codec).at("/problems"))
                .contains("the " + codec + " library cannot be loaded", "-Djava.io.tmpdir"));
        awaitHealth("STALLED");
        assertThat(app.committed(codec, 0)).isNotPositive();
        remove(codec);
    }

    @Test
    void aMisspeltTopicIsNotUp() {
        app.perform("/listeners/misspelt/create", Map.of("stall-timeout", "300ms"));

        awaitHealth("STALLED");

        assertThat(report("misspelt").at("/stalled/0/topic")).isEqualTo(app.topic("misspelt"));
        remove("misspelt");
    }

    @Test
    void aListenerThatDiesComesBack() {
        app.send("batched", KILL_THE_LISTENER_ONCE, List.of("killer"));

        app.process.awaitOutput("Event of batched: Died");
        app.awaitCaughtUp("batched");

        assertThat(app.handled("batched", "killer")).hasSize(1);
        assertThat(app.get("/actuator/health/liveness").status()).isEqualTo(200);
        awaitHealth("UP");
    }

    @Test
    @org.junit.jupiter.api.Order(Integer.MAX_VALUE)
    void sigtermFinishesTheRunningCallAndLeavesThoughTheCommonPoolIsBusy() throws Exception {
        long offset = app.send("pooled", OUTLAST_A_STOP, List.of("last"));
        app.process.awaitOutput("The common pool is busy");

        assertThat(app.process.stop()).isEqualTo(143);

        assertThat(app.committed("pooled", 0)).isEqualTo(offset + 1);
        String group = app.topic("pooled");
        assertThat(KAFKA.admin()
                        .describeConsumerGroups(List.of(group))
                        .all()
                        .get()
                        .get(group)
                        .members())
                .isEmpty();
    }

    private void create(String listener, Map<String, String> settings) {
        app.createTopics(listener);
        app.perform("/listeners/" + listener + "/create", settings);
    }

    private void remove(String listener) {
        app.perform("/listeners/" + listener + "/remove", Map.of());
        awaitHealth("UP");
    }

    /** Records of 100 KB that no codec can shrink. */
    private void sendNoise(String listener, String codec, int records) {
        byte[] value = new byte[100_000];
        new Random(1).nextBytes(value);
        try (Producer<byte[], byte[]> producer = KAFKA.newProducer(Map.of("compression.type", codec))) {
            for (int i = 0; i < records; i++) {
                producer.send(new ProducerRecord<>(app.topic(listener), i % Deployment.PARTITIONS, null, value));
            }
        }
    }

    private Answer operate(String listener, String operation, Map<String, ?> fields) {
        return app.perform("/actuator/penstock/" + listener + "/" + operation, fields);
    }

    private Answer report(String listener) {
        return app.get("/actuator/penstock/" + listener);
    }

    private void awaitStall(String listener, long offset) {
        eventually(() -> assertThat(report(listener).at("/stalled/0/offset")).isEqualTo(Long.toString(offset)));
        awaitHealth("STALLED");
    }

    private void awaitHealth(String status) {
        eventually(() -> {
            Answer health = app.get("/actuator/health");
            assertThat(health.at("/status")).as(health.text()).isEqualTo(status);
            assertThat(health.status()).isEqualTo(200);
        });
    }
}
