package io.penstock.actuate;

import static io.penstock.actuate.ServedApplication.eventually;
import static io.penstock.actuate.ServedApplication.listener;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.actuate.ServedApplication.Answer;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.SecuredKafka;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.ExitCodeGenerator;

class HealthTest {

    private static final KafkaCluster KAFKA = KafkaCluster.shared();
    private static final String DETAILS = "/components/penstock/details/";

    @AutoClose
    private static final ServedApplication APP = new ServedApplication(
            "--management.endpoint.health.group.own.include=penstock,ping",
            "--management.endpoint.health.group.own.status.order=fatal,down,up");

    private final String topic = KAFKA.createTopic(1);

    @AfterEach
    void removeListeners() {
        APP.removeListeners();
    }

    @Test
    void runningPausedAndStoppedAreAllUp() {
        ListenerContainer orders = APP.assigned(listener("orders", topic).handler(String.class, value -> {}));
        awaitHealth(200, "UP", "orders", "running");
        orders.pause();
        awaitHealth(200, "UP", "orders", "paused");
        orders.stop().join();
        awaitHealth(200, "UP", "orders", "stopped");
    }

    @Test
    void aStallAnswers200AndEndsByItself() {
        AtomicBoolean broken = new AtomicBoolean(true);
        APP.create(stalling(broken));
        KAFKA.send(topic, "key", "value");

        Answer stalled = awaitHealth(200, "STALLED", "orders", "stalled");
        assertThat(stalled.at(DETAILS + "orders/stalled/0/topic")).isEqualTo(topic);
        assertThat(stalled.at(DETAILS + "orders/stalled/0/offset")).isEqualTo("0");
        assertThat(stalled.at(DETAILS + "orders/stalled/0/lastError"))
                .isEqualTo("java.lang.IllegalStateException: database is down");
        assertThat(APP.get("health/own").at("/status"))
                .as("a group with its own order")
                .isEqualTo("STALLED");

        broken.set(false);
        awaitHealth(200, "UP", "orders", "running");
    }

    @Test
    void aDeadListenerOutranksAStallAndAnswers503() {
        APP.create(stalling(new AtomicBoolean(true)));
        KAFKA.send(topic, "key", "value");
        awaitHealth(200, "STALLED", "orders", "stalled");

        APP.create(listener("fragile", topic)
                .setting("on-failure", "stop")
                .setting("retry.max-attempts", 1)
                .handler(String.class, value -> {
                    throw new IllegalArgumentException("cannot go on");
                }));

        assertThat(awaitHealth(503, "DOWN", "fragile", "dead").at(DETAILS + "fragile/cause"))
                .contains("cannot go on");
        eventually(() -> assertThat(APP.get("health").at(DETAILS + "fragile/recovery"))
                .isEqualTo("no restart, since its failure policy stopped it"));
        assertThat(APP.get("health/liveness").status()).isEqualTo(200);
        assertThat(APP.context.getBean(ExitCodeGenerator.class).getExitCode()).isOne();
    }

    @Test
    void anOutageIsDownButNeverFailsTheProbes() {
        try (KafkaProxy proxy = KAFKA.proxy()) {
            ListenerContainer orders = APP.assigned(listener("orders", topic)
                    .setting("bootstrap-servers", proxy.bootstrapServers())
                    .handler(String.class, value -> {}));

            proxy.setReachable(false);
            proxy.cutConnections();
            assertThat(awaitHealth(503, "DOWN", "orders", "unreachable").at(DETAILS + "orders/problems/0"))
                    .isNotEmpty();
            assertThat(APP.get("health/liveness").status()).isEqualTo(200);
            assertThat(APP.get("health/readiness").status()).isEqualTo(200);

            proxy.setReachable(true);
            awaitHealth(200, "UP", "orders", "running");
            orders.stop().join();
        }
    }

    @Test
    void aPatternThatMatchesNoTopicIsUpAndSaysSo() {
        String later = KafkaCluster.uniqueName("later");
        APP.create(ListenerDefinition.withId("orders")
                .topicPattern(later + ".*")
                .groupId(later)
                .setting("properties.metadata.max.age.ms", 200)
                .handler(String.class, value -> {}));

        eventually(() -> assertThat(awaitHealth(200, "UP", "orders", "running").at(DETAILS + "orders/warnings/0"))
                .contains("topicPattern matches no topic"));

        KAFKA.createTopic(new NewTopic(later, 1, (short) 1));
        eventually(() -> assertThat(APP.get("health").text()).doesNotContain("matches no topic"));
    }

    @Test
    void aMisspeltTopicIsAStallUntilItExists() {
        String missing = KafkaCluster.uniqueName("missing");
        APP.create(listener("orders", missing).setting("stall-timeout", "300ms").handler(String.class, value -> {}));

        Answer stalled = awaitHealth(200, "STALLED", "orders", "stalled");
        assertThat(stalled.at(DETAILS + "orders/stalled/0/topic")).isEqualTo(missing);
        assertThat(stalled.at(DETAILS + "orders/stalled/0/cause")).contains("exist");
        assertThat(APP.get("penstock/orders").at("/stalled/0/topic")).isEqualTo(missing);
        assertThat(problems()).contains(missing);
        eventually(() ->
                assertThat(APP.scraped("penstock_state", "state=\"stalled\"")).isEqualTo(1));

        KAFKA.createTopic(new NewTopic(missing, 1, (short) 1));
        awaitHealth(200, "UP", "orders", "running");
        eventually(() -> assertThat(problems()).isEmpty());
    }

    @Test
    void aListenerThatDiesOfAnUnexpectedErrorIsRestarted() {
        AtomicBoolean firstCall = new AtomicBoolean(true);
        ListenerContainer orders = APP.create(listener("orders", topic).handler(String.class, value -> {
            if (firstCall.getAndSet(false)) {
                throw new OutOfMemoryError("for a moment");
            }
        }));

        KAFKA.send(topic, "key", "value");

        eventually(() -> assertThat(KAFKA.committed(orders.groupId(), new TopicPartition(topic, 0)))
                .isOne());
        awaitHealth(200, "UP", "orders", "running");
        assertThat(APP.get("health/liveness").status()).isEqualTo(200);
    }

    @Test
    void aFencedMemberFailsLivenessUntilItIsDealtWith() {
        ListenerDefinition.Builder member = listener("orders", topic).setting("properties.group.instance.id", "pod");
        APP.assigned(member.handler(String.class, value -> {}));
        try (ServedApplication usurper = new ServedApplication()) {
            usurper.assigned(member.handler(String.class, value -> {}));

            eventually(() -> assertThat(APP.get("health/liveness").status()).isEqualTo(503));

            assertThat(APP.get("health").at(DETAILS + "orders/recovery")).startsWith("no restart");
            assertThat(usurper.get("health").at("/status")).isEqualTo("UP");
        }
        APP.removeListeners();
        eventually(() -> assertThat(APP.get("health/liveness").status()).isEqualTo(200));
    }

    @ParameterizedTest
    @EnumSource(names = {"TOPIC", "GROUP"})
    void aListenerWithoutPermissionIsNotUp(ResourceType denied) {
        SecuredKafka secured = SecuredKafka.shared();
        String name = secured.cluster().createTopic(1);
        secured.deny(denied, name);
        APP.create(loggingIn(listener("orders", name), SecuredKafka.PASSWORD)
                .groupId(name)
                .setting("stall-timeout", "300ms")
                .handler(String.class, value -> {}));

        awaitHealth(200, "STALLED", "orders", "stalled");
        assertThat(problems()).contains("AuthorizationException");

        secured.allow(denied, name);
        awaitHealth(200, "UP", "orders", "running");
    }

    @Test
    void aRefusedLoginShowsItsCauseAndNoSecret() {
        ListenerDefinition.Builder orders = listener("orders", topic)
                .setting("properties.my.plugin.token", "plugin-s3cret")
                .setting("properties.sasl.oauthbearer.token.endpoint.url", "https://me:url-s3cret@localhost/token");
        APP.create(loggingIn(orders, "wrong-s3cret").handler(String.class, value -> {}));

        awaitHealth(503, "DOWN", "orders", "unreachable");
        assertThat(problems()).containsIgnoringCase("authentication failed");

        Answer endpoint = APP.get("penstock/orders");
        assertThat(endpoint.at("/settings/properties.sasl.jaas.config")).isEqualTo("******");
        assertThat(endpoint.at("/settings/properties.sasl.mechanism")).isEqualTo("PLAIN");
        assertThat(APP.get("health").text()
                        + APP.get("penstock").text()
                        + endpoint.text()
                        + APP.get("prometheus").text())
                .doesNotContain("s3cret");
    }

    private static ListenerDefinition.Builder loggingIn(ListenerDefinition.Builder listener, String password) {
        SecuredKafka.shared()
                .password(SecurityProtocol.SASL_PLAINTEXT, "PLAIN", SecuredKafka.USER, password)
                .forEach((key, value) -> listener.setting(
                        key.equals("bootstrap.servers") ? "bootstrap-servers" : "properties." + key, value));
        return listener;
    }

    private ListenerDefinition stalling(AtomicBoolean broken) {
        return listener("orders", topic)
                .setting("stall-timeout", "300ms")
                .setting("retry.max-delay", "100ms")
                .handler(String.class, value -> {
                    if (broken.get()) {
                        throw new IllegalStateException("database is down");
                    }
                });
    }

    private static String problems() {
        return APP.get("health").json().at(DETAILS + "orders/problems").toString();
    }

    private static Answer awaitHealth(int httpStatus, String status, String id, String state) {
        eventually(() -> {
            Answer health = APP.get("health");
            assertThat(health.at(DETAILS + id + "/state")).as(health.text()).isEqualTo(state);
            assertThat(health.at("/status")).isEqualTo(status);
            assertThat(health.status()).isEqualTo(httpStatus);
        });
        return APP.get("health");
    }
}
