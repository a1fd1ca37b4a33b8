package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static io.penstock.autoconfigure.Idle.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.internal.settings.SettingsResolver;
import io.penstock.autoconfigure.internal.springkafka.SpringKafkaFallbacks;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaConfigBuilder;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
class FallbacksTest {

    private static final ApplicationContextRunner SHOP = Idle.SHOP.withPropertyValues("penstock.group-id=shop");

    private static final String[] LOGIN = {
        "spring.kafka.security.protocol=SASL_SSL",
        "spring.kafka.ssl.trust-store-password=s3cret",
        "spring.kafka.properties.sasl.jaas.config=s3cret",
        "penstock.properties.sasl.mechanism=PLAIN",
        "penstock.properties.basic.auth.user.info=s3cret",
        "penstock.properties.fetch.min.bytes=5"
    };

    static class Grouped {
        @ConsumerListener(id = "orders", topics = "orders", groupId = "${annotated:}")
        void on(String order) {}
    }

    @Test
    void eachSourceOfServersWinsOverThoseAfterIt() {
        ApplicationContextRunner app = SHOP.withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class));
        assertThat(servers(app)).isEqualTo("localhost:9092");
        for (String key : List.of(
                "spring.kafka.bootstrap-servers",
                "spring.kafka.consumer.bootstrap-servers",
                "penstock.bootstrap-servers",
                "spring.embedded.kafka.brokers")) {
            app = app.withPropertyValues(key + "=" + key + ":1");
            assertThat(servers(app)).isEqualTo(key + ":1");
        }
        app = app.withBean(KafkaConnectionDetails.class, () -> () -> List.of("details:1", "details:2"));
        assertThat(servers(app)).isEqualTo("details:1,details:2");
        assertThat(servers(app.withPropertyValues("penstock.listeners.orders.bootstrap-servers=own:1")))
                .isEqualTo("own:1");
    }

    @Test
    void eachSourceOfTheGroupWinsOverThoseAfterIt(CapturedOutput output) {
        ApplicationContextRunner app = Idle.APP.withBean(Grouped.class);
        assertRefusal(app).contains("Grouped.on(String)", "no consumer group", "penstock.group-id");
        app = app.withPropertyValues("spring.kafka.consumer.group-id=orders");
        assertThat(settings(app, "orders").groupId()).isEqualTo("orders");
        for (String key : List.of("penstock.group-id", "annotated", "penstock.listeners.orders.group-id")) {
            app = app.withPropertyValues(key + "=" + key);
            assertThat(settings(app, "orders").groupId()).isEqualTo(key);
        }
        assertThat(output)
                .contains(
                        "Listener 'orders' is in group 'orders' (from spring.kafka.consumer)",
                        "group 'penstock.group-id' (from penstock)",
                        "group 'annotated' (from its groupId)");
    }

    @Test
    void anIdThatSpringKafkaWouldTakeForTheGroupMustBeSettled() {
        String inherited = "spring.kafka.consumer.group-id=shop";
        assertRefusal(Idle.APP.withBean(Idle.Orders.class).withPropertyValues(inherited))
                .contains("groupId = \"orders\"", "groupId = \"shop\"", "spring.kafka.consumer.group-id");
        assertThat(settings(Idle.APP.withBean("audit", Idle.Audit.class).withPropertyValues(inherited), "audit-on")
                        .groupId())
                .isEqualTo("shop");
    }

    @Test
    void aListenerWithItsOwnServersInheritsNoCredentials(CapturedOutput output) {
        SHOP.withPropertyValues(LOGIN)
                .withPropertyValues("penstock.listeners.orders.bootstrap-servers=other:1")
                .run(context -> {
                    assertThat(settings(context, "orders").properties())
                            .containsOnlyKeys("bootstrap.servers", "group.id", "fetch.min.bytes");
                    assertThat(settings(context, "auditLog-on").properties())
                            .containsKeys("sasl.jaas.config", "sasl.mechanism", "ssl.truststore.password");
                });
        assertThat(output).contains("does not inherit basic.auth.user.info").doesNotContain("s3cret");
    }

    @Test
    void norDoesItFallBackOnTheLoginOfTheWholeJvm() {
        assertRefusal(SHOP.withPropertyValues(
                        "spring.kafka.jaas.enabled=true",
                        "penstock.listeners.orders.properties.bootstrap.servers=other:1",
                        "penstock.listeners.orders.properties.security.protocol=SASL_SSL"))
                .contains("penstock.listeners.orders.properties.sasl.jaas.config");
    }

    @Test
    void anEmbeddedBrokerNeedsNothingThatOnlyProductionHas() {
        ApplicationContextRunner app = SHOP.withPropertyValues(LOGIN)
                .withPropertyValues(
                        "penstock.bootstrap-servers=${PRODUCTION_SERVERS}",
                        "penstock.ssl.bundle=production",
                        "spring.kafka.ssl.key-store-location=classpath:production.p12");
        assertRefusal(app).contains("cannot be '${PRODUCTION_SERVERS}'");
        assertRefusal(app.withPropertyValues("PRODUCTION_SERVERS=production:1"))
                .contains("production.p12", "is not a file");

        app = app.withPropertyValues("spring.embedded.kafka.brokers=embedded:1");
        assertThat(settings(app, "orders").properties())
                .containsEntry("security.protocol", "PLAINTEXT")
                .doesNotContainKey("ssl.bundle");
    }

    @Test
    void besideAnEmbeddedBrokerNoListenerStartsOnAnotherMachine() {
        ApplicationContextRunner test = SHOP.withPropertyValues("spring.embedded.kafka.brokers=localhost:1");
        test.run(context -> {
            assertThatThrownBy(() -> resolvedServers(context, "localhost:2,partner:1", true))
                    .isInstanceOf(ListenerConfigurationException.class)
                    .hasMessageContainingAll("partner:1", "penstock.listeners.feed.bootstrap-servers");
            assertThat(resolvedServers(context, "partner:1", false)).isEqualTo("partner:1");
            assertThat(resolvedServers(context, "", true)).isEqualTo("localhost:1");
            assertThat(resolvedServers(context, "127.0.0.1:2,[::1]:2", true)).isEqualTo("127.0.0.1:2,[::1]:2");
        });
        test.withBean(KafkaConnectionDetails.class, () -> () -> List.of("details:1"))
                .run(context ->
                        assertThat(resolvedServers(context, "partner:1", true)).isEqualTo("partner:1"));
    }

    /** Only works out the settings, so that nothing connects. */
    private static Object resolvedServers(ApplicationContext context, String ownServers, boolean autoStartup) {
        ListenerDefinition feed = ListenerDefinition.withId("feed")
                .topics("feed")
                .setting("bootstrap-servers", ownServers)
                .setting("auto-startup", autoStartup)
                .handler(String.class, value -> {});
        return new SettingsResolver(context, new SpringKafkaFallbacks(context))
                .resolve(feed, false, true)
                .dispatch()
                .properties()
                .get("bootstrap.servers");
    }

    @Test
    void aBundleNeverGoesUnusedInSilence() {
        assertRefusal(SHOP.withPropertyValues(
                        "penstock.ssl.bundle=kafka", "spring.kafka.security.protocol=SASL_PLAINTEXT"))
                .contains("SSL bundle", "SASL_PLAINTEXT", "does not encrypt");
    }

    @Test
    void springKafkasSettingsBecomeTheKeysThatBootMakesOfThem() {
        SHOP.withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class))
                .withPropertyValues(Stream.of(
                                "bootstrap-servers=a:1",
                                "client-id=common",
                                "properties.client.rack=a",
                                "properties[schema.registry.url]=http://registry",
                                "security.protocol=SSL",
                                "ssl.protocol=TLSv1.3",
                                "ssl.key-password=a",
                                "ssl.key-store-location=file:pom.xml",
                                "ssl.key-store-password=b",
                                "ssl.key-store-type=PKCS12",
                                "consumer.ssl.trust-store-location=classpath:META-INF/spring.factories",
                                "consumer.ssl.trust-store-password=c",
                                "consumer.ssl.trust-store-type=JKS",
                                "consumer.group-id=shop",
                                "consumer.client-id=mine",
                                "consumer.auto-offset-reset=latest",
                                "consumer.auto-commit-interval=1s",
                                "consumer.enable-auto-commit=false",
                                "consumer.fetch-max-wait=1s",
                                "consumer.fetch-min-size=2KB",
                                "consumer.heartbeat-interval=200",
                                "consumer.isolation-level=READ-UNCOMMITTED",
                                "consumer.max-poll-records=3",
                                "consumer.max-poll-interval=2m",
                                "consumer.properties.client.rack=b")
                        .map(setting -> "spring.kafka." + setting)
                        .toArray(String[]::new))
                .run(context -> {
                    Map<String, Object> boots = new HashMap<>();
                    KafkaConfigBuilder.of(context.getBean(KafkaProperties.class))
                            .consumer()
                            .build()
                            .forEach((key, value) ->
                                    boots.put(key, value.toString().replaceAll("^\\[|]$", "")));
                    boots.keySet().removeIf(key -> key.endsWith(".deserializer"));
                    assertThat(settings(context, "orders").properties()).containsExactlyInAnyOrderEntriesOf(boots);
                });
    }

    private static Object servers(ApplicationContextRunner app) {
        return settings(app, "orders").properties().get("bootstrap.servers");
    }
}
