package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static io.penstock.autoconfigure.Idle.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.kafka.core.ConsumerFactory;

/** What is under {@code spring.kafka} means for a listener what it means for Boot's own consumer factory. */
@ExtendWith(OutputCaptureExtension.class)
class BootKafkaSettingsTest {

    private static final ApplicationContextRunner SHOP = Idle.SHOP.withPropertyValues("penstock.group-id=shop");
    private static final ApplicationContextRunner WITH_BOOT =
            SHOP.withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class));
    private static final ApplicationContextRunner WITHOUT_BOOT =
            SHOP.withClassLoader(new FilteredClassLoader(KafkaProperties.class));

    /** A setting, its client key, and four values for it. */
    private static final List<String> RIVALS = List.of(
            "security.protocol security.protocol SSL SASL_SSL PLAINTEXT SASL_PLAINTEXT",
            "bootstrap-servers bootstrap.servers a:1 b:1 c:1 d:1",
            "client-id client.id a b c d",
            "ssl.key-password ssl.key.password a b c d",
            "auto-offset-reset auto.offset.reset latest none earliest by_duration:PT1H",
            "fetch-max-wait fetch.max.wait.ms 1 2 3 4");

    static class Batches {
        @ConsumerListener(id = "batches", topics = "batches")
        void on(List<String> values) {}
    }

    private static String[] under(String settings) {
        return Stream.of(settings.split(" ")).map("spring.kafka."::concat).toArray(String[]::new);
    }

    /** Without the defaults that a listener does not share with Boot. */
    private static Map<String, Object> bootsKeys(ApplicationContext context) {
        Map<String, Object> keys = new HashMap<>();
        ConsumerFactory<?, ?> factory = context.getBean(ConsumerFactory.class);
        factory.getConfigurationProperties()
                .forEach((key, value) -> keys.put(key, value.toString().replaceAll("^\\[|]$", "")));
        keys.keySet().removeIf(key -> key.endsWith(".deserializer") || key.equals("isolation.level"));
        keys.put("group.id", "shop");
        return keys;
    }

    @Test
    void aSettingWinsOverTheConsumersMapAsInBoot(CapturedOutput output) {
        String[] written = under("security.protocol=SASL_SSL consumer.properties.security.protocol=PLAINTEXT");
        for (ApplicationContextRunner app : List.of(WITH_BOOT, SHOP, WITHOUT_BOOT)) {
            assertThat(settings(app.withPropertyValues(written), "orders").properties())
                    .containsEntry("security.protocol", "SASL_SSL");
        }
        assertThat(output).contains("spring.kafka.consumer.properties.security.protocol (Boot takes that from");
    }

    @Test
    void anyMixOfPlacesGivesBootsKeysWithOrWithoutBootsModule() {
        Random random = new Random(1);
        for (int round = 0; round < 16; round++) {
            List<String> written = new ArrayList<>(List.of("spring.kafka.bootstrap-servers=common:1"));
            for (String rival : RIVALS) {
                List<String> words = List.of(rival.split(" "));
                List<String> values = new ArrayList<>(words.subList(2, 6));
                Collections.shuffle(values, random);
                List<String> places = List.of(
                        words.get(0),
                        "properties." + words.get(1),
                        "consumer." + words.get(0),
                        "consumer.properties." + words.get(1));
                // Over the rounds, each key is written in every subset of its four places.
                int subset = round + RIVALS.indexOf(rival) * 3;
                for (int place = 0; place < places.size(); place++) {
                    if ((subset >> place & 1) == 1) {
                        written.add("spring.kafka." + places.get(place) + "=" + values.get(place));
                    }
                }
            }
            String[] pairs = written.toArray(String[]::new);
            Map<String, Object> alone =
                    settings(WITHOUT_BOOT.withPropertyValues(pairs), "orders").properties();
            WITH_BOOT.withPropertyValues(pairs).run(context -> {
                assertThat(settings(context, "orders").properties())
                        .as("%s", written)
                        .isEqualTo(bootsKeys(context))
                        .isEqualTo(alone);
            });
        }
    }

    @Test
    void suppliedDetailsLeaveTheProtocolAsBootDoes() {
        WITH_BOOT
                .withBean(KafkaConnectionDetails.class, () -> () -> List.of("details:1"))
                .withPropertyValues(under("security.protocol=SASL_SSL consumer.properties.security.protocol=SSL"))
                .run(context ->
                        assertThat(settings(context, "orders").properties()).isEqualTo(bootsKeys(context)));
    }

    @Test
    void whatAPostProcessorAddsToBootsBeanIsUsed(CapturedOutput output) {
        BeanPostProcessor login = new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof KafkaProperties properties) {
                    properties.setBootstrapServers(List.of("hub:9093"));
                    properties.getConsumer().setIsolationLevel(KafkaProperties.IsolationLevel.READ_COMMITTED);
                    properties
                            .getConsumer()
                            .getProperties()
                            .putAll(Map.of("security.protocol", "SASL_SSL", "sasl.jaas.config", "s3cret"));
                }
                return bean;
            }
        };
        WITH_BOOT
                .withInitializer(context -> context.getBeanFactory().addBeanPostProcessor(login))
                .withPropertyValues("penstock.listeners.audit-log-on.bootstrap-servers=other:1")
                .run(context -> {
                    assertThat(settings(context, "orders").properties())
                            .containsAllEntriesOf(bootsKeys(context))
                            .containsEntry("sasl.jaas.config", "s3cret")
                            .containsEntry("isolation.level", "read_committed");
                    assertThat(settings(context, "auditLog-on").properties()).doesNotContainKey("sasl.jaas.config");
                });
        assertThat(output)
                .contains("on hub:9093 (from the KafkaProperties bean)")
                .doesNotContain("s3cret");
    }

    @Test
    void bootsDefaultsGiveWayToAListenersUnlessTheyAreWrittenOut() {
        assertThat(settings(WITH_BOOT, "orders").properties()).containsOnlyKeys("bootstrap.servers", "group.id");
        for (String written : List.of(
                "consumer.isolation-level=read-uncommitted", "consumer.properties.isolation.level=read_uncommitted")) {
            assertThat(settings(WITH_BOOT.withPropertyValues(under(written)), "orders")
                            .properties())
                    .containsEntry("isolation.level", "read_uncommitted");
        }
    }

    @Test
    void anEntryThatLosesToADefaultOfBootsIsNamed(CapturedOutput output) {
        assertThat(settings(WITH_BOOT.withPropertyValues(under("properties.bootstrap.servers=a:1")), "orders")
                        .properties())
                .containsEntry("bootstrap.servers", "localhost:9092");
        assertThat(output).contains("spring.kafka.properties.bootstrap.servers (Boot takes that from a default");
    }

    @ParameterizedTest
    @CsvSource({
        "auto-offset-reset=latest, spring.kafka.consumer.auto-offset-reset",
        "consumer.auto-ofset-reset=latest, spring.kafka.consumer.auto-offset-reset",
        "consumer.session-timeout-ms=1, spring.kafka.consumer.properties.session.timeout.ms",
        "sasl.mechanism=PLAIN, spring.kafka.properties.sasl.mechanism",
        "bootstrap-server=a:1, spring.kafka.bootstrap-servers"
    })
    void aKeyThatBootDoesNotReadIsNamed(String written, String meant, CapturedOutput output) {
        ApplicationContextRunner app = SHOP.withPropertyValues(
                under("consumer.topic=ours consumer.client-id=a producer.client-id=b admin.client-id=c"));
        Map<String, Object> before = settings(app, "orders").properties();
        assertThat(output).doesNotContain("WARN");

        assertThat(settings(app.withPropertyValues(under(written)), "orders").properties())
                .isEqualTo(before);
        assertThat(output).contains(written.replaceFirst("=.*", "") + " (did you mean " + meant + "?)");
    }

    @Test
    void classesAndEmptyHeadingsAreTakenAsBootTakesThem(CapturedOutput output) {
        MapPropertySource dynamic = new MapPropertySource(
                "dynamic",
                Map.of(
                        "spring.kafka.consumer.value-deserializer",
                        ByteArrayDeserializer.class,
                        "spring.kafka.producer.value-serializer",
                        ByteArraySerializer.class,
                        "spring.kafka.consumer.properties",
                        "",
                        "spring.kafka.consumer.fetch-max-wait",
                        ""));
        for (ApplicationContextRunner app : List.of(WITH_BOOT, WITHOUT_BOOT)) {
            assertThat(settings(
                                    app.withInitializer(context -> context.getEnvironment()
                                            .getPropertySources()
                                            .addFirst(dynamic)),
                                    "orders")
                            .properties())
                    .containsEntry("value.deserializer", ByteArrayDeserializer.class.getName())
                    .doesNotContainKey("fetch.max.wait.ms");
        }
        assertThat(output).doesNotContain("no effect");
    }

    @Test
    void aValueOfTheWrongKindIsRefusedByName() {
        assertRefusal(SHOP.withPropertyValues(under("consumer.fetch-max-wait=soon")))
                .contains("spring.kafka.consumer.fetch-max-wait is no Duration");
    }

    @Test
    void thePollSizeLimitsABatchUnlessItsOwnSettingDoes() {
        ApplicationContextRunner app =
                WITH_BOOT.withBean(Batches.class).withPropertyValues(under("consumer.max-poll-records=10"));
        assertThat(settings(app, "batches").batchMaxSize()).isEqualTo(10);
        assertThat(settings(app.withPropertyValues("penstock.batch.max-size=20"), "batches")
                        .batchMaxSize())
                .isEqualTo(20);
    }

    @Test
    void consumerInterceptorsAreRefusedUntilTheyAreWaived(CapturedOutput output) {
        ApplicationContextRunner app =
                SHOP.withPropertyValues(under("consumer.properties.interceptor.classes=com.example.Decrypt"));
        assertRefusal(app).contains("interceptor.classes from spring.kafka.consumer.properties", "RecordInterceptor");
        app.withPropertyValues("penstock.properties.interceptor.classes=")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).doesNotContain("does not honour");
    }
}
