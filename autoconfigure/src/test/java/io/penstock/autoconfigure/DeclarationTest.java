package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static io.penstock.autoconfigure.Idle.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.penstock.annotation.Binary;
import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Key;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import jakarta.validation.Valid;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.annotation.AliasFor;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.scheduling.annotation.Async;

/** What start-up makes of annotations and signatures. */
@ExtendWith(OutputCaptureExtension.class)
class DeclarationTest {

    private static final ApplicationContextRunner APP = Idle.APP.withPropertyValues("penstock.group-id=shop");

    static class Reader {
        @ConsumerListener(id = "reader", topics = "${topics:}", topicPattern = "${pattern:}", partitions = "${parts:}")
        void on(String value) {}
    }

    static Stream<Arguments> subscriptions() {
        return Stream.of(
                arguments("topics: a, b ,c", Subscription.topics(List.of("a", "b", "c"))),
                arguments("topics: [a, b]", Subscription.topics(List.of("a", "b"))),
                arguments("topics: old\n---\ntopics: [a]", Subscription.topics(List.of("a"))),
                arguments("topics: [old, older]\n---\ntopics: a", Subscription.topics(List.of("a"))),
                arguments("topics: [a]", Subscription.topics(List.of("a"))),
                arguments("topics: \"#{'a b'.split(' ')}\"", Subscription.topics(List.of("a", "b"))),
                arguments(
                        "parts: 'a:0-1, 3,b : 2'",
                        Subscription.manual(List.of(
                                new TopicPartition("a", 0),
                                new TopicPartition("a", 1),
                                new TopicPartition("a", 3),
                                new TopicPartition("b", 2)))));
    }

    @ParameterizedTest
    @MethodSource("subscriptions")
    void readsWhatTheAnnotationSays(String yaml, Subscription expected) {
        assertThat(settings(Idle.withYaml(APP.withBean(Reader.class), yaml), "reader")
                        .subscription())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            other=1            | names no topic
            topics=a;pattern=b | more than one way
            topics=orders-*    | is not a topic
            topics=${absent}   | absent
            pattern=*-orders   | no regular expression
            parts=3            | orders:0-3,7
            parts=a:3-1        | 'a:3-1'
            parts=a            | orders:0-3,7
            """)
    void refusesWhatCannotBeRead(String properties, String message) {
        assertRefusal(APP.withBean(Reader.class).withPropertyValues(properties.split(";")))
                .contains("Reader.on(String)", message);
    }

    static class Twin {
        @ConsumerListener(id = "Orders", topics = "other")
        void also(String value) {}
    }

    @Test
    void refusesTwoListenersWithOneId() {
        assertRefusal(APP.withBean(Idle.Orders.class).withBean(Twin.class))
                .contains("Orders.on(String)", "Twin.also(String)", "same id");
    }

    @Test
    void refusesTwoListenersThatWouldFenceEachOther() {
        assertRefusal(Idle.SHOP.withPropertyValues("penstock.group-id=shop", "penstock.properties.group.instance.id=a"))
                .contains("group.instance.id", "fence");
    }

    @Retention(RetentionPolicy.RUNTIME)
    @ConsumerListener(groupId = "billing")
    @interface Billing {
        @AliasFor(annotation = ConsumerListener.class, attribute = "topics")
        String[] value();
    }

    static class Invoices {
        @Billing("#{__listener.topic}")
        void on(String invoice) {}

        public String getTopic() {
            return "invoices";
        }
    }

    @Test
    void findsMetaAnnotationsOnLazyBeans() {
        DispatchSettings invoices = settings(
                APP.withBean("invoices", Invoices.class, Invoices::new, bean -> bean.setLazyInit(true)), "invoices-on");
        assertThat(invoices.groupId()).isEqualTo("billing");
        assertThat(invoices.subscription()).isEqualTo(Subscription.topics(List.of("invoices")));
    }

    @Test
    void refusesABeanWithManyInstances() {
        assertRefusal(APP.withBean(Idle.Orders.class, Idle.Orders::new, bean -> bean.setScope("prototype")))
                .contains("not a singleton", "ListenerRegistry.create");
    }

    record Order(String id) {}

    interface Shape {}

    static class Unbindable {
        void nothing() {}

        void twoValues(String first, Order second) {}

        void halfABatch(List<String> values, @Key String key) {}

        void springAcknowledgment(String value, org.springframework.kafka.support.Acknowledgment acknowledgment) {}

        void message(Message<String> message) {}

        void poll(ConsumerRecords<String, String> records) {}

        void abstractType(Shape shape) {}

        void noValidator(@Valid Order order) {}

        Future<?> future(String value) {
            return null;
        }

        CompletableFuture<CompletableFuture<Void>> nestedStage(String value) {
            return null;
        }

        @Async
        void async(String value) {}

        @SendTo("replies")
        void sendTo(String value) {}

        @RetryableTopic
        void retryTopics(String value) {}

        static void notOfTheBean(String value) {}

        final void pastTheProxy(String value) {}

        void binaryText(@Key @Binary String key) {}

        void twoMarks(@Key @Header("id") String id) {}

        void genericMessage(GenericMessage<String> message) {}

        void convertedHeaders(
                List<String> values, @Header(KafkaHeaders.BATCH_CONVERTED_HEADERS) List<Map<String, Object>> headers) {}

        void sendersName(@Header(KafkaHeaders.KEY) String key) {}

        void badDefault(@Header(name = "hops", defaultValue = "many") int hops) {}

        void badExpression(@Header(name = "hops", defaultValue = "#{1+}") int hops) {}

        void offsetAsAnId(@Header(KafkaHeaders.OFFSET) UUID offset) {}
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nothing              | takes nothing from the record
            twoValues            | Parameter 'first' and Parameter 'second' would each take
            halfABatch           | Parameter 'key' is for one record
            springAcknowledgment | Import io.penstock.listener.Acknowledgment
            message              | Take the value, or a ConsumerRecord
            poll                 | List<ConsumerRecord<K, V>>
            abstractType         | cannot be read from JSON
            noValidator          | spring-boot-starter-validation
            future               | returns Future
            nestedStage          | thenCompose
            async                | committed before they are handled
            sendTo               | returns nothing that could be sent to 'replies'
            retryTopics          | on-failure
            notOfTheBean         | static
            pastTheProxy         | private or final
            binaryText           | String has no binary form
            twoMarks             | Keep one of @Key, @Header and @Payload
            genericMessage       | Take the value, or a ConsumerRecord
            convertedHeaders     | kafka_batchConvertedHeaders, which no record has
            sendersName          | KafkaHeaders.RECEIVED_KEY
            badDefault           | defaultValue, 'many', is no int
            badExpression        | cannot be resolved
            offsetAsAnId         | is no java.util.UUID
            """)
    void refusesSignaturesThatCannotWork(String name, String message) {
        Method method = Idle.method(Unbindable.class, name);
        Object proxy = new ProxyFactory(new Unbindable()).getProxy();
        APP.run(context -> {
            ListenerRegistry registry = context.getBean(ListenerRegistry.class);
            assertThatThrownBy(() -> registry.create(
                            ListenerDefinition.withId(name).topics("t").method(proxy, method)))
                    .isInstanceOf(ListenerConfigurationException.class)
                    .hasMessageContainingAll("Listener '" + name + "'", message);
            assertThat(registry.containers()).isEmpty();
        });
    }

    static class Hidden implements Supplier<String> {
        @ConsumerListener(topics = "t")
        public void on(String value) {}

        @Override
        public String get() {
            return "";
        }
    }

    @Test
    void refusesAMethodThatAnInterfaceProxyHides() {
        assertRefusal(APP.withBean(Object.class, () -> new ProxyFactory(new Hidden()).getProxy()))
                .contains("Hidden.on(String)", "proxy-target-class");
    }

    static class Json {
        @ConsumerListener(topics = "t")
        void on(Order order) {}
    }

    @Test
    void refusesADeserializerThatMakesAnotherType() {
        assertRefusal(
                        APP.withBean(Json.class)
                                .withPropertyValues(
                                        "spring.kafka.consumer.value-deserializer=org.apache.kafka.common.serialization.LongDeserializer"))
                .contains("Json.on(Order)", "makes a java.lang.Long");
    }

    @Test
    void refusesJsonWithoutJackson() {
        assertRefusal(APP.withBean(Json.class).withClassLoader(new FilteredClassLoader("tools.jackson")))
                .contains("spring-boot-starter-jackson");
    }

    @Test
    void aRefusalIsReportedWithoutAStackTrace(CapturedOutput output) {
        SpringApplication application = new SpringApplication(Running.Base.class, Json.class);
        application.setWebApplicationType(WebApplicationType.NONE);

        assertThatThrownBy(() -> application.run("--penstock.auto-startup=false"))
                .isInstanceOf(ListenerConfigurationException.class);

        assertThat(output).contains("APPLICATION FAILED TO START", "Action:", "Set groupId in the annotation");
    }
}
