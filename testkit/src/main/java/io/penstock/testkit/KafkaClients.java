package io.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** What tests ask of a cluster through Kafka's own admin client and producer. Safe for any thread. */
public class KafkaClients implements AutoCloseable {
    private final String bootstrapServers;
    private @Nullable Admin admin;
    private @Nullable Producer<byte[], byte[]> producer;

    public KafkaClients(String bootstrapServers) {
        this.bootstrapServers = bootstrapServers;
    }

    /** A topic or group name that no other test uses. */
    public static String uniqueName(String prefix) {
        return prefix + "-" + UUID.randomUUID().toString().substring(0, 13);
    }

    public String bootstrapServers() {
        return bootstrapServers;
    }

    /** Shared: do not close it. */
    public synchronized Admin admin() {
        if (admin == null) {
            admin = Admin.create(clientConfig());
        }
        return admin;
    }

    /** Shared: do not close it. */
    public synchronized Producer<byte[], byte[]> producer() {
        if (producer == null) {
            // With one request in flight, a first batch that a new partition refuses cannot be overtaken.
            producer = newProducer(Map.of("max.in.flight.requests.per.connection", 1));
        }
        return producer;
    }

    public Producer<byte[], byte[]> newProducer(Map<String, ?> overrides) {
        Map<String, Object> config = clientConfig();
        config.putAll(overrides);
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Creates a topic with a unique name, which it returns once every partition has a leader. */
    public String createTopic(int partitions) {
        return createTopic(partitions, Map.of());
    }

    public String createTopic(int partitions, Map<String, String> config) {
        return createTopic(new NewTopic(uniqueName("topic"), partitions, (short) 1).configs(config));
    }

    public String createTopic(NewTopic topic) {
        Blocking.get(admin().createTopics(List.of(topic)).all());
        Blocking.until(() -> lookUp(topic.name()).filter(this::isServed).isPresent(), () -> "topic " + topic.name());
        return topic.name();
    }

    public void deleteTopic(String topic) {
        Blocking.get(admin().deleteTopics(List.of(topic)).all());
        Blocking.until(() -> lookUp(topic).isEmpty(), () -> "the deletion of " + topic);
    }

    public TopicDescription describe(String topic) {
        return Blocking.call(() -> lookUp(topic)).orElseThrow();
    }

    /** Sends text and waits for the acknowledgement. */
    public RecordMetadata send(String topic, @Nullable String key, @Nullable String value) {
        return Blocking.get(producer().send(new ProducerRecord<>(topic, bytes(key), bytes(value))));
    }

    /** Sends the numbers from {@code from} up to, but without, {@code to}, each as key and value text, and waits. */
    public void sendNumbers(TopicPartition partition, int from, int to) {
        sendAll(IntStream.range(from, to)
                .mapToObj(number -> bytes(Integer.toString(number)))
                .map(text -> new ProducerRecord<>(partition.topic(), partition.partition(), text, text))
                .toList());
    }

    public void sendAll(List<ProducerRecord<byte[], byte[]>> records) {
        List<Future<RecordMetadata>> acknowledgements =
                records.stream().map(producer()::send).toList();
        producer().flush();
        acknowledgements.forEach(Blocking::get);
    }

    public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
        return Blocking.get(admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }

    /** The committed offset, or -1. */
    public long committed(String group, TopicPartition partition) {
        OffsetAndMetadata committed = committed(group).get(partition);
        return committed == null ? -1 : committed.offset();
    }

    public ConsumerGroupDescription describeGroup(String group) {
        return Objects.requireNonNull(
                Blocking.get(admin().describeConsumerGroups(List.of(group)).all())
                        .get(group));
    }

    /** Sets the offset of a group that has no members. */
    public void commit(String group, TopicPartition partition, long offset) {
        Blocking.get(admin().alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(offset)))
                .all());
    }

    public long endOffset(TopicPartition partition) {
        return Blocking.get(admin().listOffsets(Map.of(partition, OffsetSpec.latest()))
                        .partitionResult(partition))
                .offset();
    }

    /** What a {@code read_committed} reader gets of all that the topic holds now, partition by partition. */
    public List<ConsumerRecord<byte[], byte[]>> readCommitted(String topic) {
        Map<String, Object> keys = Map.of(
                "bootstrap.servers", bootstrapServers(), "isolation.level", "read_committed", "fetch.max.wait.ms", 10);
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        long deadline = System.nanoTime() + Duration.ofSeconds(60).toNanos();
        try (var reader = new KafkaConsumer<>(keys, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            for (var each : describe(topic).partitions()) {
                TopicPartition partition = new TopicPartition(topic, each.partition());
                long end = endOffset(partition);
                reader.assign(List.of(partition));
                reader.seekToBeginning(List.of(partition));
                while (reader.position(partition) < end) {
                    if (System.nanoTime() - deadline > 0) {
                        throw new IllegalStateException("A transaction is still open in " + partition);
                    }
                    reader.poll(Duration.ofMillis(20)).forEach(records::add);
                }
            }
        }
        return records;
    }

    @Override
    public synchronized void close() {
        if (producer != null) {
            producer.close(Duration.ZERO);
        }
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }

    private Optional<TopicDescription> lookUp(String topic) throws InterruptedException, ExecutionException {
        return unlessTooEarly(admin().describeTopics(List.of(topic)).allTopicNames())
                .map(topics -> topics.get(topic));
    }

    private boolean isServed(TopicDescription topic) {
        Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
        topic.partitions()
                .forEach(each -> ends.put(new TopicPartition(topic.name(), each.partition()), OffsetSpec.latest()));
        return Blocking.call(() -> unlessTooEarly(admin().listOffsets(ends).all()))
                .isPresent();
    }

    /** Empty if the broker that was asked has not heard of the topic, which in a cluster it may do late. */
    private static <T> Optional<T> unlessTooEarly(Future<T> answer) throws InterruptedException, ExecutionException {
        try {
            return Optional.of(answer.get());
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RetriableException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Map<String, Object> clientConfig() {
        return new HashMap<>(Map.of(
                "bootstrap.servers",
                bootstrapServers,
                "retry.backoff.ms",
                20,
                "retry.backoff.max.ms",
                200,
                "enable.metrics.push",
                false));
    }

    private static byte @Nullable [] bytes(@Nullable String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }
}
