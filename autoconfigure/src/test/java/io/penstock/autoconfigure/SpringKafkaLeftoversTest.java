package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.annotation.ConsumerListener;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordFilter;
import io.penstock.testkit.KafkaCluster;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.kafka.autoconfigure.metrics.KafkaMetricsAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.converter.MessagingMessageConverter;
import org.springframework.kafka.support.converter.StringJacksonJsonMessageConverter;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;

@ExtendWith(OutputCaptureExtension.class)
class SpringKafkaLeftoversTest {

    private static final String HEADING = "do not apply to @ConsumerListener methods";
    private static final ApplicationContextRunner SHOP = Idle.SHOP.withPropertyValues("penstock.group-id=shop");
    private static final ApplicationContextRunner BOTH =
            SHOP.withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class));

    @Test
    void saysNothingWhenThereIsNothingToSay(CapturedOutput output) {
        BOTH.withBean(SimpleMeterRegistry.class)
                .withConfiguration(AutoConfigurations.of(KafkaMetricsAutoConfiguration.class))
                .run(context -> assertThat(context).hasBean("kafkaConsumerMetrics"));
        assertThat(output).doesNotContain(HEADING);
    }

    @Test
    void keysOfSpringKafkasJsonDeserializerAreNamedOnlyIfItDoesNotRun(CapturedOutput output) {
        ApplicationContextRunner app = SHOP.withPropertyValues(
                "spring.kafka.consumer.value-deserializer=" + JacksonJsonDeserializer.class.getName(),
                "spring.kafka.consumer.properties.spring.json.trusted.packages=shop");
        app.run(context -> assertThat(context).hasNotFailed());
        assertThat(output).doesNotContain("spring.json.trusted.packages");

        app.withClassLoader(new FilteredClassLoader("org.springframework.kafka"))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output)
                .contains("spring.json.trusted.packages from spring.kafka.consumer.properties (JSON is read with");
    }

    @Test
    void oneMessageListsSettingsAndBeansWithTheirCounterparts(CapturedOutput output) {
        BOTH.withPropertyValues("spring.kafka.listener.concurrency=3", "spring.kafka.retry.topic.attempts=2")
                .withBean("errors", DefaultErrorHandler.class, DefaultErrorHandler::new)
                .withBean("json", StringJacksonJsonMessageConverter.class, StringJacksonJsonMessageConverter::new)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll())
                .containsOnlyOnce(HEADING)
                .contains(
                        "spring.kafka.listener.concurrency -> penstock.consumers",
                        "spring.kafka.retry.topic -> penstock.on-failure",
                        "CommonErrorHandler bean 'errors' -> penstock.on-failure",
                        "MessageConverter bean 'json'");
    }

    @Test
    void knowsEveryListenerSettingOfBoots(CapturedOutput output) {
        List<String> keys = Stream.of(KafkaProperties.Listener.class.getDeclaredFields())
                .map(field -> "spring.kafka.listener." + DataObjectPropertyName.toDashedForm(field.getName()))
                .toList();
        SHOP.withPropertyValues(keys.stream().map(key -> key + "=true").toArray(String[]::new))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).contains(keys.stream().map(key -> key + " -> ").toList());
    }

    @Test
    void aKafkaTransactionManagerStopsStartUpUntilItIsWaived() {
        ApplicationContextRunner app = BOTH.withPropertyValues("spring.kafka.producer.transaction-id-prefix=tx-");
        assertRefusal(app).contains("kafkaTransactionManager", "at least once", "penstock.ignore-spring-kafka-beans");
        app.withPropertyValues("penstock.ignore-spring-kafka-beans=kafkaTransactionManager")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aFilterStopsStartUpUntilItHasACounterpart() {
        ApplicationContextRunner app = SHOP.withBean("old", RecordFilterStrategy.class, () -> record -> true);
        assertRefusal(app).contains("RecordFilterStrategy bean 'old'", "RecordFilter");
        app.withBean(RecordFilter.class, () -> (id, record) -> false)
                .run(context -> assertThat(context).hasNotFailed());
    }

    static class Decrypting extends MessagingMessageConverter {}

    @Test
    void aConverterOfTheApplicationsOwnStopsStartUp() {
        assertRefusal(SHOP.withBean("decrypting", Decrypting.class)).contains("'decrypting'", "value-deserializer");
    }

    static class Seeking implements ConsumerSeekAware {
        @ConsumerListener(topics = "t")
        void on(String value) {}
    }

    @Test
    void aSeekCallbackThatWouldNeverBeCalledStopsStartUp() {
        assertRefusal(SHOP.withBean(Seeking.class)).contains("ConsumerSeekAware", "RebalanceListener");
    }

    static class Acknowledging {
        @ConsumerListener(topics = "t")
        void on(String value, Acknowledgment acknowledgment) {}
    }

    @Test
    void acknowledgmentsOutOfOrderNeedThePool() {
        ApplicationContextRunner app =
                SHOP.withBean(Acknowledging.class).withPropertyValues("spring.kafka.listener.async-acks=true");
        assertRefusal(app).contains("async-acks", "poll-then-thread-pool");
        app.withPropertyValues("penstock.dispatch=poll-then-thread-pool")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void listenersThatWereKeptFromStartingDoNotStartByMoving() {
        assertRefusal(SHOP.withPropertyValues(
                        "penstock.auto-startup=",
                        "penstock.bootstrap-servers=" + KafkaCluster.shared().bootstrapServers(),
                        "spring.kafka.listener.auto-startup=false"))
                .contains("spring.kafka.listener.auto-startup is false", "penstock.auto-startup");
    }
}
