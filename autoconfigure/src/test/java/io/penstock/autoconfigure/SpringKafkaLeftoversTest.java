package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.annotation.ConsumerListener;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordFilter;
import io.penstock.testkit.KafkaCluster;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.DefaultKafkaConsumerFactoryCustomizer;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.kafka.autoconfigure.metrics.KafkaMetricsAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.core.convert.converter.Converter;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.converter.BatchMessagingMessageConverter;
import org.springframework.kafka.support.converter.MessagingMessageConverter;
import org.springframework.kafka.support.converter.RecordMessageConverter;
import org.springframework.kafka.support.converter.StringJacksonJsonMessageConverter;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.messaging.converter.JacksonJsonMessageConverter;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

@ExtendWith(OutputCaptureExtension.class)
class SpringKafkaLeftoversTest {

    private static final String SPRING_JSON = JacksonJsonDeserializer.class.getName();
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
                .withBean("plain", MessagingMessageConverter.class, MessagingMessageConverter::new)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll())
                .containsOnlyOnce(HEADING)
                .contains(
                        "spring.kafka.listener.concurrency -> penstock.consumers",
                        "spring.kafka.retry.topic -> penstock.on-failure",
                        "CommonErrorHandler bean 'errors' -> penstock.on-failure",
                        "MessageConverter bean 'plain'");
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

    record Customer(String firstName) {}

    static class Customers {
        @ConsumerListener(topics = "t")
        void on(Customer customer) {}
    }

    private static final ApplicationContextRunner JSON = Idle.APP
            .withPropertyValues("penstock.group-id=shop")
            .withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class))
            .withBean(Customers.class);

    private static final JsonMapper SNAKE_CASE = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();

    private static void assertStarts(ApplicationContextRunner app) {
        app.run(context -> assertThat(context).hasNotFailed());
    }

    private static ApplicationContextRunner withConverter(Supplier<RecordMessageConverter> converter) {
        return JSON.withBean("json", RecordMessageConverter.class, converter);
    }

    @Test
    void aJsonConverterStopsStartUpUnlessItReadsAsTheApplicationsMapperDoes() {
        ApplicationContextRunner snakeCase = withConverter(() -> new StringJacksonJsonMessageConverter(SNAKE_CASE));
        assertRefusal(snakeCase).contains("MessageConverter bean 'json'", "JsonMapper");
        assertStarts(snakeCase.withBean(JsonMapper.class, () -> SNAKE_CASE));

        ApplicationContextRunner stock = withConverter(StringJacksonJsonMessageConverter::new);
        assertStarts(stock.withConfiguration(AutoConfigurations.of(JacksonAutoConfiguration.class)));
        assertRefusal(stock.withBean(JsonMapper.class, () -> SNAKE_CASE)).contains("'json'");
    }

    @Test
    @SuppressWarnings("removal")
    void soDoTheOtherWaysToChangeWhatSpringKafkasConvertersMake() {
        assertRefusal(withConverter(org.springframework.kafka.support.converter.StringJsonMessageConverter::new))
                .contains("'json'");
        assertRefusal(withConverter(() -> {
                    MessagingMessageConverter converter = new MessagingMessageConverter();
                    converter.setMessagingConverter(new JacksonJsonMessageConverter(SNAKE_CASE));
                    return converter;
                }))
                .contains("'json'");
        assertRefusal(JSON.withBean(
                        "batches",
                        BatchMessagingMessageConverter.class,
                        () -> new BatchMessagingMessageConverter(new Decrypting())))
                .contains("'batches'");
        assertRefusal(JSON.withBean("parser", Parser.class)).contains("Converter bean 'parser'");
    }

    @Test
    void aJsonConverterWouldTakeTheQuotesOffAString() {
        ApplicationContextRunner app = SHOP.withBean("json", StringJacksonJsonMessageConverter.class);
        assertRefusal(app).contains("'json'", "the quotes of a JSON string");
        assertStarts(app.withPropertyValues("penstock.value-deserializer=" + StringDeserializer.class.getName()));
    }

    public static class Pet {}

    public static class Dog extends Pet {}

    static class Pets {
        @ConsumerListener(topics = "pets")
        void on(Pet pet) {}
    }

    @Test
    void bindingStandsInForAnAbsentJsonDeserializerOnlyWhereItMakesTheSameObjects() {
        String keys = "spring.kafka.consumer.properties.spring.json.";
        ApplicationContextRunner app = Idle.APP
                .withBean(Pets.class)
                .withClassLoader(new FilteredClassLoader("org.springframework.kafka", "org.springframework.boot.kafka"))
                .withPropertyValues(
                        "penstock.group-id=shop", "spring.kafka.consumer.value-deserializer=" + SPRING_JSON);

        assertStarts(app.withPropertyValues(keys + "value.default.type=" + Pet.class.getName()));
        assertRefusal(app.withPropertyValues(keys + "value.default.type=" + Dog.class.getName()))
                .contains("as a plain Pet");
        assertRefusal(app.withPropertyValues(keys + "type.mapping=cat:shop.Cat, dog:" + Dog.class.getName()))
                .contains("as a plain Pet");
        assertRefusal(app.withBean(JsonMapper.class, () -> SNAKE_CASE)).contains("names fields otherwise");
    }

    static class Parser implements Converter<String, Customer> {
        @Override
        public Customer convert(String name) {
            return new Customer(name);
        }
    }

    private static ApplicationContextRunner customized(Consumer<DefaultKafkaConsumerFactory<Object, Object>> change) {
        @SuppressWarnings("unchecked")
        DefaultKafkaConsumerFactoryCustomizer customizer =
                factory -> change.accept((DefaultKafkaConsumerFactory<Object, Object>) factory);
        return JSON.withBean(DefaultKafkaConsumerFactoryCustomizer.class, () -> customizer);
    }

    @Test
    void aDeserializerThatACustomizerSetsStopsStartUpUntilTheListenerHasOne() {
        ApplicationContextRunner app =
                customized(factory -> factory.setValueDeserializer(new JacksonJsonDeserializer<>(SNAKE_CASE)));
        assertRefusal(app).contains("JacksonJsonDeserializer", "'kafkaConsumerFactory'", "penstock.value-deserializer");
        assertRefusal(app.withPropertyValues("spring.kafka.consumer.value-deserializer=" + SPRING_JSON))
                .contains("which Java code sets");
        assertStarts(app.withPropertyValues("penstock.value-deserializer=" + SPRING_JSON));
        assertStarts(app.withPropertyValues("penstock.ignore-spring-kafka-beans=kafkaConsumerFactory"));
    }

    @Test
    void soDoesAKeyThatOnlyJavaGivesToTheDeserializer() {
        String key = "spring.json.value.default.type";
        ApplicationContextRunner app = customized(factory -> factory.updateConfigs(Map.of(key, Customer.class)))
                .withPropertyValues("spring.kafka.consumer.value-deserializer=" + SPRING_JSON);
        assertRefusal(app).contains(key, "penstock.properties");
        assertStarts(app.withPropertyValues("penstock.properties." + key + "=" + Customer.class.getName()));
    }

    private static ConsumerFactory<Object, Object> factoryOf(Class<?> keys, Class<?> values) {
        return new DefaultKafkaConsumerFactory<>(Map.of("key.deserializer", keys, "value.deserializer", values));
    }

    @Test
    void aFactoryOfTheApplicationsOwnMattersForThePartsThatTheListenerTakes() {
        assertRefusal(JSON.withBean(
                        "avro",
                        ConsumerFactory.class,
                        () -> factoryOf(StringDeserializer.class, DeserializersTest.Avro.class)))
                .contains("DeserializersTest$Avro", "ConsumerFactory bean 'avro'");
        assertStarts(JSON.withBean(
                ConsumerFactory.class, () -> factoryOf(LongDeserializer.class, StringDeserializer.class)));
        assertStarts(JSON.withPropertyValues(
                "spring.kafka.consumer.value-deserializer=" + DeserializersTest.Avro.class.getName(),
                "penstock.properties.value.deserializer=" + StringDeserializer.class.getName()));
    }

    private static Arguments setOnAFactory(
            String message, Consumer<ConcurrentKafkaListenerContainerFactory<Object, Object>> change) {
        return Arguments.argumentSet(message, message, change);
    }

    static Stream<Arguments> containerFactories() {
        return Stream.of(
                setOnAFactory(
                        "the message converter",
                        factory ->
                                factory.setRecordMessageConverter(new StringJacksonJsonMessageConverter(SNAKE_CASE))),
                setOnAFactory(
                        "the batch converter",
                        factory ->
                                factory.setBatchMessageConverter(new BatchMessagingMessageConverter(new Decrypting()))),
                setOnAFactory("the filter", factory -> factory.setRecordFilterStrategy(record -> true)),
                setOnAFactory("the interceptor", factory -> factory.setRecordInterceptor((record, consumer) -> null)),
                setOnAFactory(
                        "the rebalance listener",
                        factory -> factory.getContainerProperties()
                                .setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {})),
                setOnAFactory(
                        "the ConsumerFactory",
                        factory -> factory.setConsumerFactory(
                                factoryOf(StringDeserializer.class, DeserializersTest.Avro.class))));
    }

    @ParameterizedTest
    @MethodSource("containerFactories")
    void whatJavaSetsOnAContainerFactoryCountsAsItsBeanWould(
            String message, Consumer<ConcurrentKafkaListenerContainerFactory<Object, Object>> change) {
        ConcurrentKafkaListenerContainerFactory<Object, Object> factory =
                new ConcurrentKafkaListenerContainerFactory<>();
        change.accept(factory);
        ApplicationContextRunner app =
                JSON.withBean("old", ConcurrentKafkaListenerContainerFactory.class, () -> factory);

        assertRefusal(app).contains(message + " set on the KafkaListenerContainerFactory bean 'old'");
        assertStarts(app.withPropertyValues("penstock.ignore-spring-kafka-beans=old"));
    }

    @Test
    void aWaivedBeanIsAlsoWaivedOnBootsFactory() {
        assertStarts(JSON.withBean("old", RecordFilterStrategy.class, () -> record -> true)
                .withPropertyValues("penstock.ignore-spring-kafka-beans=old"));
    }

    static class WithDltHandler extends Customers {
        @DltHandler
        void dead(Customer customer) {}
    }

    static class WithKafkaHandler extends Customers {
        @KafkaHandler
        void other(String text) {}
    }

    @RetryableTopic
    static class Retried extends Customers {}

    static class HalfMoved extends WithDltHandler {
        @RetryableTopic
        @KafkaListener(topics = "other")
        void old(Customer customer) {}
    }

    static class Idling extends Customers {
        @EventListener
        void idle(ListenerContainerIdleEvent event) {}
    }

    @Test
    void annotationsThatNothingReadsAnyMoreAreNamed(CapturedOutput output) {
        assertRefusal(SHOP.withBean(WithDltHandler.class)).contains("@DltHandler WithDltHandler.dead", "dead-letter");
        assertRefusal(SHOP.withBean(WithKafkaHandler.class)).contains("@KafkaHandler on WithKafkaHandler.other");
        assertRefusal(SHOP.withBean(Retried.class)).contains("@RetryableTopic has no effect");
        assertStarts(SHOP.withBean(HalfMoved.class));
        assertStarts(SHOP.withBean(Idling.class));
        assertThat(output).contains("Idling.idle hears only spring-kafka's containers");
    }
}
