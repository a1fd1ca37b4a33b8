package io.penstock.client;

import static io.penstock.client.Client.partitionOf;
import static io.penstock.client.Client.pollUntil;
import static io.penstock.client.Client.pollValues;
import static io.penstock.client.Client.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Construction, plug-ins, metrics and closing. */
@ParameterizedClass
@EnumSource
class LifecycleTest {

    private static final String JOURNAL = "test.journal";

    private final List<String> journal = new CopyOnWriteArrayList<>();
    private final Client client;

    LifecycleTest(Client client) {
        this.client = client;
    }

    @Test
    void configuresCallsAndClosesItsPlugins() {
        TopicPartition partition = partitionOf(1);
        Map<String, Object> settings = settings(
                JOURNAL,
                journal,
                "client.id",
                "shop",
                "key.deserializer",
                StringDeserializer.class.getName(),
                "value.deserializer",
                Shouting.class,
                "interceptor.classes",
                List.of(Failing.class, Recording.class));
        try (Consumer<String, String> consumer = client.open(settings, null, null)) {
            consumer.assign(List.of(partition));
            var records = pollUntil(consumer, all -> !all.isEmpty());
            assertThat(records.get(0).value()).isEqualTo("0!");
            assertThat(records.get(0).headers().lastHeader("shouted")).isNotNull();
            consumer.commitSync();
            consumer.commitAsync((offsets, error) -> journal.add("callback " + error));
            consumer.commitSync(Map.of());
        }
        assertThat(journal.stream().filter(line -> !line.equals("cluster")).toList())
                .startsWith("deserializer of shop", "consumed 1", "committed 1", "committed 1", "callback null")
                .containsOnlyOnce("interceptor closed", "deserializer closed");
        assertThat(journal).containsSubsequence("cluster", "consumed 1");
    }

    @Test
    void aFailedConstructionClosesWhatItOpened() {
        Map<String, Object> settings = settings(
                JOURNAL, journal, "interceptor.classes", List.of(Recording.class), "bootstrap.servers", "127.0.0.1");
        assertThatThrownBy(() -> client.open(settings))
                .isInstanceOf(KafkaException.class)
                .hasRootCauseInstanceOf(ConfigException.class);
        assertThat(journal).containsExactly("interceptor closed");
    }

    @Test
    void refusesBadSettings() {
        assertThatThrownBy(() -> client.open(settings(), null, null))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("key.deserializer");
        assertThatThrownBy(() -> client.open(settings("max.poll.records", 0))).isInstanceOf(ConfigException.class);
        assertThatThrownBy(() -> client.open(settings("group.id", " ")))
                .hasCauseInstanceOf(InvalidGroupIdException.class);
    }

    @Test
    void needsAGroupForSubscriptionsAndCommits() {
        try (var consumer = client.open(settings("group.id", null))) {
            List<Runnable> calls = List.of(
                    () -> consumer.subscribe(List.of("orders")),
                    consumer::commitSync,
                    consumer::commitAsync,
                    () -> consumer.committed(Set.of()),
                    consumer::groupMetadata);
            assertThat(calls)
                    .allSatisfy(call -> assertThatThrownBy(call::run).isInstanceOf(InvalidGroupIdException.class));
            assertThatThrownBy(consumer::enforceRebalance).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void callsTimeOutWhileNoBrokerAnswers() {
        TopicPartition partition = new TopicPartition("orders", 0);
        try (KafkaProxy proxy = KafkaCluster.shared().proxy()) {
            proxy.setReachable(false);
            var consumer =
                    client.open(settings("bootstrap.servers", proxy.bootstrapServers(), "default.api.timeout.ms", 100));
            consumer.assign(List.of(partition));
            List<Runnable> calls = List.of(
                    () -> consumer.position(partition),
                    () -> consumer.committed(Set.of(partition)),
                    () -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1))),
                    () -> consumer.endOffsets(List.of(partition)),
                    () -> consumer.offsetsForTimes(Map.of(partition, 0L)),
                    () -> consumer.partitionsFor("orders"),
                    consumer::listTopics);
            assertThat(calls).allSatisfy(call -> assertThatThrownBy(call::run).isInstanceOf(TimeoutException.class));
            assertThat(consumer.poll(Client.SHORT_POLL)).isEmpty();
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    @Test
    void showsProgressUnderKafkasMetricNames() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = client.open(settings("max.poll.records", 1))) {
            consumer.subscribe(List.of(partition.topic()));
            pollValues(consumer, 10);
            // KafkaConsumer counts a fetch once a poll has found nothing more in it.
            consumer.poll(Duration.ZERO);
            consumer.commitSync();
            assertThat(metric(consumer, "records-consumed-total", "topic")).isEqualTo(10);
            assertThat(metric(consumer, "records-lag", "topic", "partition")).isZero();
            assertThat(metric(consumer, "records-lead", "topic", "partition")).isEqualTo(10);
            assertThat(metric(consumer, "assigned-partitions")).isEqualTo(1);
            assertThat(metric(consumer, "commit-total")).isEqualTo(1);
            assertThat(List.of(
                            "fetch-total",
                            "fetch-rate",
                            "rebalance-total",
                            "commit-sync-time-ns-total",
                            "incoming-byte-total"))
                    .allSatisfy(
                            name -> assertThat(metric(consumer, name)).as(name).isPositive());

            try (var oracle = Client.KAFKA.open(settings())) {
                oracle.subscribe(List.of(partition.topic()));
                pollUntil(oracle, records -> !oracle.assignment().isEmpty() && oracle.position(partition) == 10);
                oracle.poll(Duration.ZERO);
                assertThat(names(oracle)).containsAll(names(consumer));
            }
        }
    }

    @Test
    void isUnusableAndLeavesNoThreadOnceClosed() {
        String id = KafkaClients.uniqueName("closing");
        var consumer = client.open(settings("client.id", id, "group.id", id));
        consumer.subscribe(List.of(partitionOf(1).topic()));
        pollValues(consumer, 1);
        BooleanSupplier running = () -> Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().contains(id));
        assertThat(running.getAsBoolean()).isTrue();

        consumer.close();
        consumer.close();
        assertThatThrownBy(() -> consumer.poll(Duration.ZERO)).isInstanceOf(IllegalStateException.class);
        await().atMost(Client.PATIENCE).until(() -> !running.getAsBoolean());
    }

    @Test
    void itsGroupMetadataServesATransactionalProducer() {
        TopicPartition partition = partitionOf(4);
        KafkaCluster kafka = KafkaCluster.shared();
        try (var consumer = client.open(settings());
                var producer = kafka.newProducer(Map.of("transactional.id", partition.topic()))) {
            producer.initTransactions();
            consumer.subscribe(List.of(partition.topic()));
            pollValues(consumer, 4);
            producer.beginTransaction();
            producer.sendOffsetsToTransaction(Map.of(partition, new OffsetAndMetadata(4)), consumer.groupMetadata());
            producer.commitTransaction();
            assertThat(consumer.committed(Set.of(partition)).get(partition).offset())
                    .isEqualTo(4);
        }
    }

    private static double metric(Consumer<?, ?> consumer, String name, String... tags) {
        return consumer.metrics().entrySet().stream()
                .filter(metric -> metric.getKey().name().equals(name)
                        && metric.getKey().tags().size() == tags.length + 1
                        && metric.getKey().tags().keySet().containsAll(List.of(tags)))
                .mapToDouble(metric -> (Double) metric.getValue().metricValue())
                .findFirst()
                .orElseThrow(() -> new AssertionError("No metric " + name));
    }

    private static Set<String> names(Consumer<?, ?> consumer) {
        return consumer.metrics().keySet().stream()
                .map(name -> name.group() + " " + name.name() + " "
                        + new TreeSet<>(name.tags().keySet()))
                .collect(Collectors.toSet());
    }

    @SuppressWarnings("unchecked")
    private static List<String> journal(Map<String, ?> settings) {
        return (List<String>) settings.get(JOURNAL);
    }

    public static final class Shouting implements Deserializer<String>, ClusterResourceListener {

        private List<String> journal;

        @Override
        public void configure(Map<String, ?> settings, boolean isKey) {
            journal = journal(settings);
            journal.add("deserializer of " + settings.get("client.id"));
        }

        @Override
        public void onUpdate(ClusterResource cluster) {
            journal.add("cluster");
        }

        @Override
        public String deserialize(String topic, byte[] bytes) {
            return new String(bytes, StandardCharsets.UTF_8) + "!";
        }

        @Override
        public String deserialize(String topic, Headers headers, byte[] bytes) {
            headers.add("shouted", null);
            return deserialize(topic, bytes);
        }

        @Override
        public void close() {
            journal.add("deserializer closed");
        }
    }

    public static class Recording implements ConsumerInterceptor<String, String> {

        private List<String> journal;

        @Override
        public void configure(Map<String, ?> settings) {
            journal = journal(settings);
        }

        @Override
        public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
            note("consumed " + records.count());
            return records;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
            offsets.values().forEach(offset -> note("committed " + offset.offset()));
        }

        @Override
        public void close() {
            note("interceptor closed");
        }

        void note(String line) {
            journal.add(line);
        }
    }

    public static final class Failing extends Recording {

        @Override
        void note(String line) {
            if (!line.endsWith("closed")) {
                throw new IllegalStateException(line);
            }
        }
    }
}
