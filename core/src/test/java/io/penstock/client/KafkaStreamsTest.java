package io.penstock.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A word count on Kafka Streams, all of whose consumers are Penstock's. */
@Tag("long")
class KafkaStreamsTest {

    private static final int PARTITIONS = 2;

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final String application = KafkaCluster.uniqueName("counter");
    private final String lines = kafka.createTopic(PARTITIONS);
    private final String counts = kafka.createTopic(1);
    private final Random random = new Random(7);
    private final Map<String, Long> written = new HashMap<>();
    private final List<KafkaStreams> instances = new ArrayList<>();
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

    @TempDir
    private Path state;

    private static final class PenstockClients extends DefaultKafkaClientSupplier {

        @Override
        public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
            return new PenstockConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }

        @Override
        public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
            return getConsumer(config);
        }

        @Override
        public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
            return getConsumer(config);
        }
    }

    @AfterEach
    void closeInstances() {
        instances.forEach(KafkaStreams::close);
    }

    @ParameterizedTest
    @ValueSource(strings = {"at_least_once", "exactly_once_v2"})
    void countsAreExactThroughAJoinAndALeave(String guarantee) {
        KafkaStreams first = start(guarantee);
        writeUntil(() -> activeTasks(first) == 2 * PARTITIONS);
        expectEveryCountOnce();

        KafkaStreams second = start(guarantee);
        writeUntil(() -> activeTasks(first) == PARTITIONS && activeTasks(second) == PARTITIONS);
        expectEveryCountOnce();

        writeLines();
        first.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        writeUntil(() -> activeTasks(second) == 2 * PARTITIONS);
        expectEveryCountOnce();
        ReadOnlyKeyValueStore<String, Long> totals =
                second.store(StoreQueryParameters.fromNameAndType("totals", QueryableStoreTypes.keyValueStore()));
        await().atMost(Client.PATIENCE)
                .until(() -> written.keySet().stream()
                        .allMatch(word -> written.get(word).equals(totals.get(word))));
    }

    private KafkaStreams start(String guarantee) {
        StreamsBuilder builder = new StreamsBuilder();
        builder.<String, String>stream(lines)
                .flatMapValues(line -> List.of(line.split(" ")))
                .groupBy((key, word) -> word)
                .count(Materialized.<String, Long>as(Stores.inMemoryKeyValueStore("counts"))
                        .withCachingDisabled())
                .toStream()
                .to(counts, Produced.with(Serdes.String(), Serdes.Long()));
        builder.globalTable(
                counts,
                Consumed.with(Serdes.String(), Serdes.Long()),
                Materialized.as(Stores.inMemoryKeyValueStore("totals")));
        Properties settings = new Properties();
        settings.put("bootstrap.servers", kafka.bootstrapServers());
        settings.put("application.id", application);
        settings.put("processing.guarantee", guarantee);
        settings.put("state.dir", state.resolve("instance-" + instances.size()).toString());
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("commit.interval.ms", 100);
        settings.put("heartbeat.interval.ms", 100);
        settings.put("enable.metrics.push", false);
        // Tasks move at once, and not after a warm-up that ends ten minutes later.
        settings.put("acceptable.recovery.lag", Long.MAX_VALUE);
        KafkaStreams streams = new KafkaStreams(builder.build(), settings, new PenstockClients());
        streams.setUncaughtExceptionHandler(failure -> {
            failures.add(failure);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        instances.add(streams);
        streams.start();
        return streams;
    }

    private static int activeTasks(KafkaStreams streams) {
        return streams.state() != KafkaStreams.State.RUNNING
                ? 0
                : streams.metadataForLocalThreads().stream()
                        .mapToInt(thread -> thread.activeTasks().size())
                        .sum();
    }

    private void writeUntil(BooleanSupplier done) {
        await().atMost(Client.PATIENCE).pollInSameThread().until(() -> {
            assertThat(failures).isEmpty();
            writeLines();
            return done.getAsBoolean();
        });
    }

    private void writeLines() {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            List<String> words =
                    random.ints(5, 0, 30).mapToObj(number -> "word" + number).toList();
            words.forEach(word -> written.merge(word, 1L, Long::sum));
            records.add(new ProducerRecord<>(
                    lines, i % PARTITIONS, null, String.join(" ", words).getBytes(UTF_8)));
        }
        kafka.sendAll(records);
    }

    /** Each word's counts go up from 1 in steps of 1, and end at the number of times that it was written. */
    private void expectEveryCountOnce() {
        Map<String, Long> read = new HashMap<>();
        try (var reader = Client.KAFKA.open(
                Client.settings("isolation.level", "read_committed"),
                new StringDeserializer(),
                new LongDeserializer())) {
            reader.subscribe(List.of(counts));
            Client.repeatUntil(() -> read.equals(written), () -> {
                assertThat(failures).isEmpty();
                reader.poll(Client.SHORT_POLL)
                        .forEach(count -> assertThat(count.value())
                                .as(count.key())
                                .isEqualTo(read.merge(count.key(), 1L, Long::sum))
                                .isLessThanOrEqualTo(written.get(count.key())));
            });
        }
    }
}
