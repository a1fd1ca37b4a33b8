package io.penstock.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.PenstockAutoConfiguration;
import io.penstock.container.ListenerRegistry;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaCluster;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class OptionalLibrariesTest {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(PenstockAutoConfiguration.class, PenstockActuatorAutoConfiguration.class));

    @Test
    void eachPartIsThereOnlyWhenWanted() {
        runner.run(app -> assertThat(app)
                .hasSingleBean(PenstockHealthIndicator.class)
                .doesNotHaveBean(PenstockEndpoint.class)
                .doesNotHaveBean(PenstockMeters.class));
        runner.withBean(MeterRegistry.class, SimpleMeterRegistry::new)
                .withPropertyValues(
                        "management.health.penstock.enabled=false",
                        "management.endpoints.web.exposure.include=penstock")
                .run(app -> assertThat(app)
                        .doesNotHaveBean(PenstockHealthIndicator.class)
                        .hasSingleBean(PenstockEndpoint.class)
                        .hasSingleBean(PenstockMeters.class));
    }

    @Test
    void anApplicationsOwnIndicatorWins() {
        runner.withBean(
                        "penstockHealthIndicator",
                        HealthIndicator.class,
                        () -> () -> Health.up().build())
                .run(app -> assertThat(app).hasNotFailed().doesNotHaveBean(PenstockHealthIndicator.class));
    }

    /** In a JVM of its own, since a filtering class loader does not stop our classes from linking to what it hides. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring-boot-(actuator|health|micrometer)|micrometer-(core|registry)",
                "spring-boot-actuator",
                "jackson-(core|databind)"
            })
    void listenersRunWithoutTheseJars(String absent) {
        KafkaCluster kafka = KafkaCluster.shared();
        String topic = kafka.createTopic(1);
        kafka.send(topic, null, "hello");
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !new File(entry).getName().matches("(" + absent + ").*"))
                .collect(Collectors.joining(File.pathSeparator));
        assertThat(classPath).isNotEqualTo(System.getProperty("java.class.path"));

        List<String> arguments = List.of(
                "--topic=" + topic,
                "--penstock.group-id=" + topic,
                "--penstock.observation-enabled=true",
                "--penstock.bootstrap-servers=" + kafka.bootstrapServers());
        try (ChildJvm child = ChildJvm.start(classPath, ChildJvm.QUICK_START, Plain.class.getName(), arguments)) {
            child.awaitOutput("received hello");
        }
    }

    @ImportAutoConfiguration({PenstockAutoConfiguration.class, PenstockActuatorAutoConfiguration.class})
    public static class Plain {

        public static void main(String[] args) {
            SpringApplication.run(Plain.class, args)
                    .getBean(ListenerRegistry.class)
                    .awaitCaughtUp(Duration.ofMinutes(1));
        }

        @ConsumerListener(topics = "${topic}")
        void on(String value) {
            System.out.println("received " + value);
        }
    }
}
