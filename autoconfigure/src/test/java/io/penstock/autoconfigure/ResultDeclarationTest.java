package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.internal.container.ManagedListener;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.listener.Acknowledgment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.support.SendResult;
import org.springframework.kafka.support.serializer.JacksonJsonSerializer;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.Transactional;

/** What start-up makes of return types and of the settings for results. */
@ExtendWith(OutputCaptureExtension.class)
class ResultDeclarationTest {

    private static final String OWN = "penstock.listeners.pay.";
    private static final String SECRET = "hunter2-secret";
    private static final ApplicationContextRunner APP = Idle.APP.withPropertyValues("penstock.group-id=shop");
    private static final ApplicationContextRunner PAYMENTS = APP.withBean(Payments.class);
    private static final ApplicationContextRunner BOTH =
            APP.withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class));

    record Receipt(String orderId) {}

    record OldReceipt(
            @com.fasterxml.jackson.databind.annotation.JsonSerialize(using = ToStringSerializer.class)
            long id) {}

    static class Payments {
        @ConsumerListener(id = "pay", topics = "orders", sendTo = "${out:receipts}")
        Receipt pay(String order) {
            return null;
        }
    }

    static class Forms {
        void nothing(String order) {}

        CompletionStage<Void> stageOfNothing(String order) {
            return null;
        }

        CompletableFuture<?> anyStage(String order) {
            return null;
        }

        Receipt value(String order) {
            return null;
        }

        CompletableFuture<List<Receipt>> stageOfValues(String order) {
            return null;
        }

        Optional<ProducerRecord<Long, Receipt>> record(String order) {
            return null;
        }

        CompletableFuture<List<ProducerRecord<String, String>>> stageOfRecords(String order) {
            return null;
        }

        Message<String> message(String order) {
            return null;
        }

        CompletableFuture<List<Message<String>>> messages(String order) {
            return null;
        }

        CompletableFuture<SendResult<String, String>> send(String order) {
            return null;
        }

        List<CompletableFuture<String>> stages(String order) {
            return null;
        }

        Flow.Publisher<String> publisher(String order) {
            return null;
        }

        Stream<String> stream(String order) {
            return null;
        }

        ProducerRecord<String, String>[] arrayOfRecords(String order) {
            return null;
        }

        OldReceipt jackson2(String order) {
            return null;
        }

        Receipt summary(List<String> orders) {
            return null;
        }

        Set<Receipt> unordered(List<String> orders) {
            return null;
        }

        void acknowledging(String order, Acknowledgment acknowledgment) {}

        Receipt acknowledgingValue(String order, Acknowledgment acknowledgment) {
            return null;
        }

        @Async
        Receipt async(String order) {
            return null;
        }

        @SendTo
        String toReplyHeader(String order) {
            return null;
        }

        @SendTo({"a", "b"})
        String toSeveral(String order) {
            return null;
        }

        @SendTo("!{request.topic()}")
        String toExpression(String order) {
            return null;
        }

        @SendTo("replies")
        String toReplies(String order) {
            return null;
        }

        @Transactional
        ProducerRecord<String, String> transactional(String order) {
            return null;
        }

        @Transactional("database")
        ProducerRecord<String, String> onADatabase(String order) {
            return null;
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            value              |                                 | Receipt, which has no topic to go to. Name one in sendTo
            stageOfValues      | exactly-once=kafka              | a stage of Receipt, which has no topic
            send               | exactly-once=kafka              | Return what is to be sent in place of sending it
            nothing            | send-to=out                     | returns nothing that could be sent to 'out'
            stageOfNothing     | send-to=out                     | returns nothing that could be sent to 'out'
            value              | send-to=orders                  | read its own results
            value              | send-to=a,b                     | is not a topic's name
            message            | send-to=out                     | or a ProducerRecord for a key, headers
            messages           | send-to=out                     | or a ProducerRecord for a key, headers
            send               | send-to=out                     | Return what is to be sent in place of sending it
            stages             | send-to=out                     | one CompletionStage
            publisher          | send-to=out                     | toFuture()
            stream             | send-to=out                     | Collect the results in a List
            arrayOfRecords     | send-to=out                     | by itself, or in a List
            jackson2           | send-to=out                     | Jackson 2's @JsonSerialize
            summary            | send-to=out                     | one entry for each record
            unordered          | send-to=out                     | one entry for each record
            acknowledging      | exactly-once=kafka              | pay.exactly-once to none
            acknowledgingValue | send-to=out                     | before the broker has its results
            async              | send-to=out                     | committed before they are handled
            toReplyHeader      |                                 | reply header
            toSeveral          |                                 | several topics
            toExpression       |                                 | !{...} expression
            record             | value-serializer=nowhere        | value serializer, 'nowhere', is neither a bean nor a class
            record             | key-serializer=java.lang.Object | must implement Kafka's Serializer
            record             | key-serializer=org.apache.kafka.common.serialization.StringSerializer | is a java.lang.Long, but
            record             | exactly-once=database,kafka     | Writes to a database are not made exactly once
            record             | exactly-once=true               | Give kafka, or none
            record             | producer.acks=1                 | producer.acks must be all
            record             | producer.linger-ms=soon         | Correct penstock.listeners.pay.producer.linger-ms
            record             | producer.compression.type=zip   | gzip
            record             | producer.retries=0              | producer.retries must be at least 1
            record             | producer.delivery.timeout.ms=50 | the sum of linger.ms and request.timeout.ms
            record             | producer.buffer.memory=1024     | be at least batch.size
            record             | producer.bootstrap-servers=b:1  | the cluster that the listener reads
            record             | producer.ssl.bundle=other       | the listener's ssl.bundle
            record             | producer.interceptor.classes=a.B            | no ProducerInterceptor
            record             | producer.partitioner.class=java.lang.String | no Partitioner
            record             | properties.max.in.flight.requests.per.connection=9 | be at most 5
            record             | acks=all                        | Did you mean penstock.listeners.pay.producer.acks?
            record             | producers.linger.ms=5           | Did you mean penstock.listeners.pay.producer.linger.ms?
            """)
    void refusesWhatCannotBePublished(String method, String setting, String message) {
        assertRefusal(with(method, setting == null ? APP : APP.withPropertyValues(OWN + setting)))
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource({
        "nothing, false",
        "stageOfNothing, false",
        "anyStage, false",
        "send, false",
        "stageOfValues, false",
        "record, true",
        "stageOfRecords, true",
        "toReplies, true"
    })
    void someFormsNeedNoSendTo(String method, boolean publishes, CapturedOutput output) {
        with(method, APP).run(context -> assertThat(pay(context).publishes()).isEqualTo(publishes));
        assertThat(output.toString().contains("The stage is only waited for"))
                .isEqualTo(Set.of("send", "stageOfValues").contains(method));
    }

    @Test
    void refusesAPatternThatMatchesItsResults() {
        assertRefusal(defining(
                        APP,
                        ListenerDefinition.withId("pay")
                                .topicPattern("orders.*")
                                .sendTo("orders-paid"),
                        "value"))
                .contains("read its own results", "(?!orders-paid$)");
        defining(
                        APP,
                        ListenerDefinition.withId("pay")
                                .topicPattern("(?!orders-paid$)orders.*")
                                .sendTo("orders-paid"),
                        "value")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void refusesWhatCannotBeExactlyOnce() {
        ApplicationContextRunner once = APP.withPropertyValues("penstock.exactly-once=kafka");
        assertRefusal(defining(once, ListenerDefinition.withId("pay").partitions("orders:0"), "record"))
                .contains("Name topics in place of partitions", "Correct penstock.exactly-once");
        assertRefusal(with("record", once.withPropertyValues("spring.kafka.consumer.isolation-level=read_uncommitted")))
                .contains("read_committed");
        assertRefusal(with("record", once.withPropertyValues(OWN + "producer.enable.idempotence=false")))
                .contains("producer.enable.idempotence must be true");
        with("acknowledging", once.withPropertyValues(OWN + "exactly-once=none"))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void ownSettingsWinOverTheAnnotationAndThatOverSharedOnes(CapturedOutput output) {
        assertThat(output(PAYMENTS.withPropertyValues("out=paid", "penstock.send-to=shared"))
                        .sendTo())
                .isEqualTo("paid");
        assertThat(output).contains("its sendTo takes its place");
        assertThat(output(PAYMENTS.withPropertyValues(OWN + "send-to=own")).sendTo())
                .isEqualTo("own");
        assertThat(output(with("value", APP.withPropertyValues("penstock.send-to=shared")))
                        .sendTo())
                .isEqualTo("shared");
        assertThat(output(with("nothing", APP.withPropertyValues("penstock.send-to=orders")))
                        .sendTo())
                .isNull();
        assertRefusal(defining(
                        APP, ListenerDefinition.withId("pay").topics("orders").sendTo("other"), "toReplies"))
                .contains("name different topics");
    }

    @ParameterizedTest
    @ValueSource(strings = {"kafka", "KAFKA", "[kafka]", "'[Kafka]'", "' kafka, '", "\n    - kafka"})
    void exactlyOnceMayBeSpeltInManyWays(String yaml) {
        ApplicationContextRunner shared = Idle.withYaml(PAYMENTS, "penstock:\n  exactly-once: " + yaml);
        assertThat(output(shared).transactional()).isTrue();
        for (String none : List.of("None", "false", "off")) {
            assertThat(output(shared.withPropertyValues(OWN + "exactly-once=" + none))
                            .transactional())
                    .isFalse();
        }
    }

    @Test
    void producerKeysAreSpeltFreelyAndLaidOverOneAnother() {
        ApplicationContextRunner app = Idle.withVariables(
                        PAYMENTS, Map.of("PENSTOCK_LISTENERS_PAY_PRODUCER_LINGER_MS", "7"))
                .withPropertyValues(
                        "penstock.producer.linger.ms=1",
                        "penstock.producer.compressionType=lz4",
                        "penstock.producer.properties.max.request.size=${size:2000000}",
                        "penstock.producer.batch-size=100",
                        "penstock.producer.transaction-id-prefix=shop-",
                        "penstock.producer.value-serializer=" + JacksonJsonSerializer.class.getName(),
                        OWN + "producer.batch.size=");

        assertThat(output(app).producerProperties())
                .isEqualTo(Map.of("linger.ms", "7", "compression.type", "lz4", "max.request.size", "2000000"));
        app.withPropertyValues(OWN + "exactly-once=kafka")
                .run(context -> assertThat(pay(context).settings().effective())
                        .containsEntry("producer.transactional.id", "shop-")
                        .containsEntry("value-serializer", JacksonJsonSerializer.class.getName())
                        .containsEntry("exactly-once", List.of("kafka")));
    }

    @Test
    void settingsWithoutEffectAreNamed(CapturedOutput output) {
        String serializer = "=" + JacksonJsonSerializer.class.getName();
        output(PAYMENTS.withPropertyValues(
                OWN + "key-serializer" + serializer,
                OWN + "producer.lingr.ms=5",
                OWN + "producer.transaction.timeout.ms=5000"));
        output(with("record", APP.withPropertyValues(OWN + "send-to=out")));
        output(PAYMENTS.withPropertyValues("penstock.producer.transactional.id=shop-", OWN + "exactly-once=kafka"));
        assertThat(output).doesNotContain("it needs transactions");
        output(PAYMENTS.withPropertyValues("penstock.producer.transactional.id=shop-"));
        output(with("nothing", APP.withPropertyValues(OWN + "value-serializer" + serializer)));

        assertThat(output)
                .contains(
                        "returns no ProducerRecord",
                        "did you mean linger.ms?",
                        "it needs exactly-once: kafka",
                        "returns no plain values",
                        "publishes no results",
                        "it needs transactions");
    }

    @Test
    void theProducersSecretsAreNotShownAndReachNoOtherCluster(CapturedOutput output) {
        ApplicationContextRunner app = PAYMENTS.withPropertyValues(
                "penstock.producer.security.protocol=SASL_PLAINTEXT",
                "penstock.producer.sasl.jaas.config=broken " + SECRET,
                "penstock.producer.basic.auth.user.info=shop:" + SECRET);

        app.run(context -> {
            assertThat(pay(context).settings().effective().toString())
                    .contains("producer.sasl.jaas.config")
                    .doesNotContain(SECRET);
            assertThatThrownBy(pay(context)::start)
                    .hasMessageContaining("under producer cannot be parsed")
                    .hasMessageNotContaining(SECRET);
        });
        assertRefusal(app.withPropertyValues("penstock.producer.linger.ms=password=" + SECRET))
                .doesNotContain(SECRET);
        assertThat(output(app.withPropertyValues(OWN + "bootstrap-servers=localhost:1"))
                        .producerProperties())
                .isEmpty();
        assertThat(output).doesNotContain(SECRET);
    }

    @Test
    void theTemplatesSettingsAreNamedAndNotUsed(CapturedOutput output) {
        ApplicationContextRunner app = BOTH.withPropertyValues(
                "spring.kafka.producer.acks=1",
                "spring.kafka.producer.value-serializer=" + StringSerializer.class.getName());
        output(with("nothing", app));
        assertThat(output).doesNotContain("spring.kafka.producer");

        assertThat(output(app.withBean(Payments.class)).producerProperties()).isEmpty();
        assertThat(output)
                .contains("spring.kafka.producer.{acks, value-serializer} -> for results, penstock.producer.*");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            value-serializer=org.springframework.kafka.support.serializer.JacksonJsonSerializer | value-serializer=none
            key-serializer=org.apache.kafka.common.serialization.LongSerializer | key-serializer=org.apache.kafka.common.serialization.LongSerializer
            properties.partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner | producer.partitioner.class=
            properties.interceptor.classes=com.example.Signing | producer.interceptor.classes=
            bootstrap-servers=localhost:2 | bootstrap-servers=localhost:1
            """)
    void aTemplatesSettingThatWouldChangeResultsNeedsAnAnswer(String theirs, String answer) {
        ApplicationContextRunner app = BOTH.withPropertyValues(
                "spring.kafka.bootstrap-servers=localhost:1", "spring.kafka.producer." + theirs);

        assertRefusal(with("record", app)).contains("penstock." + answer.replaceFirst("=.*", ""));
        with("record", app.withPropertyValues("penstock." + answer))
                .run(context -> assertThat(context).hasNotFailed());
        with("nothing", app).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aSerializerSetInJavaNeedsAnAnswer() {
        ApplicationContextRunner app = PAYMENTS.withBean(
                "producers",
                ProducerFactory.class,
                () -> new DefaultKafkaProducerFactory<>(Map.of(), new LongSerializer(), new JacksonJsonSerializer<>()));

        assertRefusal(app)
                .contains("JacksonJsonSerializer of the ProducerFactory bean 'producers'", "penstock.value-serializer");
        app.withPropertyValues("penstock.value-serializer=none")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aJackson2MapperThatWouldNameFieldsOtherwiseStopsStartUp() {
        assertRefusal(PAYMENTS.withBean(
                        com.fasterxml.jackson.databind.ObjectMapper.class,
                        () -> new com.fasterxml.jackson.databind.ObjectMapper()
                                .setPropertyNamingStrategy(
                                        com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE)))
                .contains("Receipt.orderId", "order_id");
    }

    static class Sending {
        @Autowired
        KafkaTemplate<String, String> template;

        @ConsumerListener(id = "pay", topics = "orders", sendTo = "receipts")
        String pay(String order) {
            return null;
        }
    }

    @Test
    void exactlyOnceTakesThePlaceOfKafkasTransactionManagerOnlyForWhatIsReturned(CapturedOutput output) {
        ApplicationContextRunner before = BOTH.withPropertyValues("spring.kafka.producer.transaction-id-prefix=tx-");
        ApplicationContextRunner after = before.withPropertyValues("penstock.exactly-once=kafka");

        assertRefusal(with("record", before)).contains("kafkaTransactionManager", "exactly-once: kafka");
        with("record", after).run(context -> assertThat(context).hasNotFailed());
        assertRefusal(with("nothing", after)).contains("with the method returning what it sends");
        assertRefusal(with("transactional", after)).contains("@Transactional uses a Kafka transaction manager");
        with("onADatabase", after.withBean("database", TransactionManager.class, () -> new TransactionManager() {}))
                .run(context -> assertThat(context).hasNotFailed());
        assertRefusal(after.withBean(Sending.class)).contains("KafkaTemplate 'kafkaTemplate'", "no part of");
        after.withBean(Sending.class)
                .withPropertyValues("penstock.ignore-spring-kafka-beans=kafkaTemplate")
                .run(context -> assertThat(context).hasNotFailed());

        output(BOTH.withBean(Sending.class).withPropertyValues("penstock.exactly-once=kafka"));
        assertThat(output).contains("Listener 'pay': Its bean has the KafkaTemplate 'kafkaTemplate'");
    }

    @Test
    void onlyJsonResultsNeedJackson() {
        ApplicationContextRunner bare = APP.withClassLoader(new FilteredClassLoader("tools.jackson"));
        assertRefusal(bare.withBean(Payments.class)).contains("spring-boot-starter-jackson", "value-serializer");
        with("stageOfRecords", bare).run(context -> assertThat(context).hasNotFailed());
    }

    private static ApplicationContextRunner with(String method, ApplicationContextRunner app) {
        return defining(app, ListenerDefinition.withId("pay").topics("orders"), method);
    }

    private static ApplicationContextRunner defining(
            ApplicationContextRunner app, ListenerDefinition.Builder listener, String method) {
        return app.withInitializer(context -> context.addApplicationListener(event -> {
            if (event instanceof ContextRefreshedEvent) {
                context.getBean(ListenerRegistry.class)
                        .create(listener.method(new Forms(), Idle.method(Forms.class, method)));
            }
        }));
    }

    private static ManagedListener pay(ApplicationContext context) {
        return context.getBean(ManagedListeners.class).container("pay");
    }

    private static DispatchSettings.Output output(ApplicationContextRunner app) {
        return Idle.settings(app, "pay").output();
    }
}
