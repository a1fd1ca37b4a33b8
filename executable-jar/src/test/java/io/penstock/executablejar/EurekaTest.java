package io.penstock.executablejar;

import static io.penstock.executablejar.Deployment.KAFKA;
import static io.penstock.executablejar.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.netflix.appinfo.InstanceInfo.InstanceStatus;
import io.penstock.actuate.PenstockActuatorAutoConfiguration;
import io.penstock.autoconfigure.PenstockAutoConfiguration;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.autoconfigure.actuate.endpoint.HealthEndpointAutoConfiguration;
import org.springframework.boot.health.autoconfigure.contributor.HealthContributorAutoConfiguration;
import org.springframework.boot.health.autoconfigure.registry.HealthContributorRegistryAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cloud.netflix.eureka.EurekaHealthCheckHandler;

/**
 * What Spring Cloud's handler would tell a Eureka server. It is in this module because no test here starts an
 * application from its own class path, where Eureka's auto-configuration would look for a server.
 */
class EurekaTest {

    private final String topic = KAFKA.createTopic(1);

    @Test
    void aStallShowsInHealthAndOnlyADeathEndsTheService() {
        KAFKA.send(topic, "key", "value");
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        HealthContributorAutoConfiguration.class,
                        HealthContributorRegistryAutoConfiguration.class,
                        HealthEndpointAutoConfiguration.class,
                        PenstockAutoConfiguration.class,
                        PenstockActuatorAutoConfiguration.class))
                .withBean(EurekaHealthCheckHandler.class)
                .withPropertyValues(
                        "penstock.bootstrap-servers=" + KAFKA.bootstrapServers(), "penstock.stall-timeout=300ms")
                .run(app -> {
                    ListenerRegistry registry = app.getBean(ListenerRegistry.class);
                    HealthEndpoint health = app.getBean(HealthEndpoint.class);
                    EurekaHealthCheckHandler eureka = app.getBean(EurekaHealthCheckHandler.class);

                    registry.create(failing("retry"));
                    eventually(() ->
                            assertThat(health.health().getStatus().getCode()).isEqualTo("STALLED"));
                    assertThat(eureka.getStatus(InstanceStatus.UP)).isEqualTo(InstanceStatus.UP);

                    registry.create(failing("stop"));
                    eventually(() ->
                            assertThat(eureka.getStatus(InstanceStatus.UP)).isEqualTo(InstanceStatus.DOWN));
                });
    }

    private ListenerDefinition failing(String onFailure) {
        return ListenerDefinition.withId(onFailure)
                .topics(topic)
                .groupId(topic + onFailure)
                .setting("on-failure", onFailure)
                .handler(String.class, value -> {
                    throw new IllegalStateException("refused");
                });
    }
}
