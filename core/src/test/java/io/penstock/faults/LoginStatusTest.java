package io.penstock.faults;

import static org.apache.kafka.common.security.auth.SecurityProtocol.SASL_SSL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.NoOpEngineListener;
import io.penstock.internal.engine.ThreadedEngine;
import io.penstock.internal.subscription.Subscription;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.SecuredKafka;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a listener's engine reports, and so what health shows, while it cannot log in. */
class LoginStatusTest {
    private static final SecuredKafka SECURED = SecuredKafka.shared();
    private static final ConditionFactory PATIENTLY = await().atMost(ReadersFixture.PATIENCE);

    private Engine engine;

    static Stream<Arguments> mistakes() {
        Map<String, String> untrusting = SECURED.tls();
        untrusting.putAll(SECURED.clientIdentity().trustProperties());
        return Stream.of(
                Arguments.of(
                        "Invalid username or password",
                        SECURED.password(SASL_SSL, "PLAIN", SecuredKafka.USER, "wrong-s3cret")),
                Arguments.of("PKIX", untrusting),
                Arguments.of(
                        "security.protocol",
                        Map.of("bootstrap.servers", SECURED.cluster().bootstrapServers("SASL_PLAINTEXT"))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("mistakes")
    void staysUnreachableAndNamesTheCause(String cause, Map<String, String> login) {
        start(login);

        PATIENTLY.during(Duration.ofSeconds(1)).untilAsserted(() -> {
            assertThat(engine.status().reachable()).isFalse();
            assertThat(engine.status().problems().toString()).contains(cause).doesNotContain("s3cret");
        });
    }

    @Test
    void startsWhileTheIdentityProviderIsDownAndJoinsWhenItIsBack() {
        Map<String, String> login = SECURED.bearerToken(SASL_SSL);
        login.putAll(TokenSource.settings(SecuredKafka.SCOPE, Duration.ofHours(2)));
        TokenSource.down = true;
        try {
            start(login);
            PATIENTLY.untilAsserted(() ->
                    assertThat(engine.status().problems()).anyMatch(problem -> problem.contains("callback handler")));
        } finally {
            TokenSource.down = false;
        }

        PATIENTLY.until(() -> engine.status().settled());
        assertThat(engine.status().reachable()).isTrue();
        assertThat(engine.status().problems()).isEmpty();
    }

    @AfterEach
    void closeEngine() {
        engine.close(Duration.ofSeconds(5), GroupMembershipOperation.DEFAULT).join();
    }

    private void start(Map<String, String> login) {
        Map<String, Object> properties = new HashMap<>(login);
        properties.put("group.id", KafkaCluster.uniqueName("group"));
        engine = ThreadedEngine.start(
                new EngineConfig(properties, EngineConfig.Caller.DISPATCHING, () -> 1 << 22), new NoOpEngineListener());
        engine.subscribe(Subscription.topics(List.of(SECURED.cluster().createTopic(1))))
                .join();
    }
}
