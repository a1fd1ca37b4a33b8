package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.Causes;
import io.penstock.testkit.KafkaCluster;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Client keys with which a listener could never connect stop start-up, naming the listener and no secret. */
@ExtendWith(OutputCaptureExtension.class)
class ClientRefusalsTest {

    private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule";

    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PenstockAutoConfiguration.class))
            .withBean(Idle.Orders.class)
            .withPropertyValues(
                    "penstock.group-id=refused",
                    "penstock.bootstrap-servers=" + KafkaCluster.shared().bootstrapServers());

    private static void assertRefused(ApplicationContextRunner app, String keys, String message, CapturedOutput log) {
        app.withPropertyValues(Stream.of(keys.replace("PLAIN_MODULE", PLAIN).split(" & "))
                        .map("penstock.properties."::concat)
                        .toArray(String[]::new))
                .run(context -> {
                    assertThat(context).hasFailed();
                    Throwable failure = context.getStartupFailure();
                    assertThat(Causes.find(failure, ListenerConfigurationException.class))
                            .hasValueSatisfying(refusal ->
                                    assertThat(refusal).hasMessageContainingAll("Listener 'orders'", message));
                    assertThat(Causes.stackTrace(failure) + log).doesNotContain("s3cret");
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sasl.jaas.config=PLAIN_MODULE required username="a" password="s3cret"      | sasl.jaas.config from penstock cannot be parsed
            sasl.jaas.config=PLAIN_MODULE required username="a" password=the s3cret;   | cannot be parsed
            sasl.jaas.config=PLAIN_MODULE s3cret;                                      | cannot be parsed
            sasl.jaas.config=s3cret                                                    | cannot be parsed
            sasl.jaas.config=PlainLoginModule required password="s3cret";              | PlainLoginModule, which is not on the class path
            sasl.jaas.config=PLAIN_MODULE required username="a" password="s3cret";     | Set properties.sasl.mechanism to PLAIN
            sasl.mechanism=PLAIN                                                       | it has no login
            """)
    void aBadLogin(String keys, String message, CapturedOutput log) {
        assertRefused(app, "security.protocol=SASL_SSL & " + keys, message, log);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            security.protocol=SSL & ssl.truststore.location=absent.jks & ssl.truststore.password=s3cret | absent.jks
            security.protocol=SASL_SSL & sasl.mechanism=PLAIN & sasl.jaas.config=PLAIN_MODULE required username="a" password="s3cret"; & ssl.truststore.location=absent.jks | absent.jks
            security.protocol=SSL & ssl.keystore.type=PEM & ssl.keystore.key=s3cret & ssl.keystore.certificate.chain=s3cret | PEM
            security.protocol=PLAIN_MODULE required password="s3cret";    | security.protocol
            heartbeat.interval.ms=50000                                   | session
            group.protocol=consumer & session.timeout.ms=10000            | session.timeout.ms
            partition.assignment.strategy=com.example.Absent              | com.example.Absent
            """)
    void otherBadKeys(String keys, String message, CapturedOutput log) {
        assertRefused(app, keys, message, log);
    }

    @Test
    void aSecondClusterDoesNotGetThePasswordInTheJvmsFile(CapturedOutput log) {
        assertRefused(
                app.withSystemProperties("java.security.auth.login.config=first-cluster.conf")
                        .withPropertyValues(
                                "penstock.auto-startup=false",
                                "penstock.listeners.orders.bootstrap-servers=second:1",
                                "penstock.listeners.orders.properties.security.protocol=SASL_SSL",
                                "penstock.listeners.orders.properties.sasl.mechanism=PLAIN"),
                "client.id=a",
                "would log in to them with the file in java.security.auth.login.config",
                log);
    }
}
