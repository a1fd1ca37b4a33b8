package io.penstock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.annotation.ConsumerListener;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.support.PropertiesLoaderUtils;

class CompatibilityTest {
    private static final int PARTITIONS = 4;
    private static final int ORDERS_PER_BATCH = 20;
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

    private final String group = KafkaClients.uniqueName("group");
    private final Queue<Order> handled = new ConcurrentLinkedQueue<>();
    private KafkaClients kafka;
    private String topic;
    private int sentPerPartition;

    record Order(int customer, int number) {}

    static class Orders {
        final AtomicInteger count = new AtomicInteger();
        private final Queue<Order> handled;

        Orders(Queue<Order> handled) {
            this.handled = handled;
        }

        @ConsumerListener(id = "orders", topics = "${orders.topic}")
        void on(Order order) {
            count.incrementAndGet();
            handled.add(order);
        }
    }

    @EnableAutoConfiguration
    static class Application {}

    @Test
    void runsOnTheReleasesThatThisModuleNames() throws IOException {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("expected.boot"));
        assertThat(PropertiesLoaderUtils.loadAllProperties("kafka/kafka-version.properties")
                        .getProperty("version"))
                .isEqualTo(System.getProperty("expected.kafka-clients"));
    }

    @ParameterizedTest
    @CsvSource({
        "KAFKA_2_8, thread-per-consumer, classic, CLASSIC",
        "KAFKA_2_8, poll-then-thread-pool, classic, CLASSIC",
        "KAFKA_2_8, thread-per-consumer, consumer, CLASSIC",
        "KAFKA_3_9, thread-per-consumer, classic, CLASSIC",
        "KAFKA_3_9, poll-then-thread-pool, classic, CLASSIC",
        "KAFKA_3_9, poll-then-thread-pool, consumer, CLASSIC",
        "KAFKA_4_4, thread-per-consumer, classic, CLASSIC",
        "KAFKA_4_4, poll-then-thread-pool, classic, CLASSIC",
        "KAFKA_4_4, thread-per-consumer, consumer, CONSUMER",
        "KAFKA_4_4, poll-then-thread-pool, consumer, CONSUMER"
    })
    void consumesRebalancesAndCommits(BrokerRelease broker, String dispatch, String askedFor, GroupType inUse)
            throws Exception {
        use(broker);
        Map<String, Object> settings = Map.of(
                "penstock.bootstrap-servers", kafka.bootstrapServers(),
                "penstock.dispatch", dispatch,
                "penstock.properties.group.protocol", askedFor);

        sendWithEveryCodec();
        try (ConfigurableApplicationContext first = start(settings)) {
            awaitHandled();
            assertThat(describeGroup().type()).isEqualTo(inUse);
            try (ConfigurableApplicationContext second = start(settings)) {
                sendWithEveryCodec();
                eventually(() -> partitionsPerMember().equals(List.of(2, 2)));
                sendWithEveryCodec();
                awaitHandled();
                assertThat(second.getBean(Orders.class).count).hasPositiveValue();

                first.close();
                sendWithEveryCodec();
                awaitHandled();
            }
        }

        expectEachOrderOnceInOrderAndCommitted();
    }

    @Test
    void logsInWithScramOverTls() throws IOException {
        use(BrokerRelease.KAFKA_4_4);
        Map<String, String> login = SecuredKafka.shared()
                .password(SecurityProtocol.SASL_SSL, "SCRAM-SHA-512", SecuredKafka.USER, SecuredKafka.PASSWORD);
        Map<String, Object> settings = new HashMap<>();
        settings.put("penstock.bootstrap-servers", login.remove("bootstrap.servers"));
        login.forEach((key, value) -> settings.put("penstock.properties." + key, value));

        sendWithEveryCodec();
        try (ConfigurableApplicationContext application = start(settings)) {
            awaitHandled();
        }

        expectEachOrderOnceInOrderAndCommitted();
    }

    private void use(BrokerRelease broker) throws IOException {
        kafka = broker.kafka();
        topic = kafka.createTopic(PARTITIONS);
    }

    private ConfigurableApplicationContext start(Map<String, Object> settings) {
        return new SpringApplicationBuilder(Application.class)
                .bannerMode(Banner.Mode.OFF)
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(Orders.class, () -> new Orders(handled)))
                .properties(settings)
                .properties("penstock.group-id=" + group, "orders.topic=" + topic)
                .run();
    }

    /** Each customer has one key and one partition. */
    private void sendWithEveryCodec() {
        for (String codec : CODECS) {
            try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of("compression.type", codec))) {
                for (int sent = 0; sent < ORDERS_PER_BATCH; sent++) {
                    for (int customer = 0; customer < PARTITIONS; customer++) {
                        String json = "{\"customer\": %d, \"number\": %d}".formatted(customer, sentPerPartition);
                        producer.send(new ProducerRecord<>(
                                topic, customer, new byte[] {(byte) customer}, json.getBytes(UTF_8)));
                    }
                    sentPerPartition++;
                }
            }
        }
    }

    private void awaitHandled() {
        eventually(() -> handled.size() >= sentPerPartition * PARTITIONS);
    }

    private void expectEachOrderOnceInOrderAndCommitted() {
        List<Order> orders = new ArrayList<>(handled);
        IntStream.range(0, PARTITIONS)
                .forEach(customer -> assertThat(orders)
                        .filteredOn(order -> order.customer() == customer)
                        .map(Order::number)
                        .isEqualTo(IntStream.range(0, sentPerPartition).boxed().toList()));
        assertThat(kafka.committed(group).values())
                .map(OffsetAndMetadata::offset)
                .hasSize(PARTITIONS)
                .containsOnly((long) sentPerPartition);
    }

    private List<Integer> partitionsPerMember() throws Exception {
        return describeGroup().members().stream()
                .map(member -> member.assignment().topicPartitions().size())
                .toList();
    }

    private ConsumerGroupDescription describeGroup() throws Exception {
        return kafka.admin().describeConsumerGroups(List.of(group)).all().get().get(group);
    }

    private static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(90)).until(condition);
    }
}
