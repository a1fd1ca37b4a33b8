package io.penstock.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Consumers of one group with short timers, which the test's thread polls in turn. */
abstract class ReadersFixture {
    static final String BY_EPOCH = "group.protocol=consumer";
    static final String EAGER = "partition.assignment.strategy=org.apache.kafka.clients.consumer.RangeAssignor";
    static final String COOPERATIVE =
            "partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor";

    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("faults.patience", 90));

    final String group = KafkaCluster.uniqueName("group");
    private final List<Reader> readers = new ArrayList<>();

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    /** Each setting is {@code key=value}. */
    Reader reader(Map<String, String> connection, String... settings) {
        Map<String, Object> config = new HashMap<>(Map.of(
                "group.id", group,
                "enable.auto.commit", "false",
                "auto.offset.reset", "earliest",
                "fetch.max.wait.ms", "100",
                "retry.backoff.ms", "10",
                "retry.backoff.max.ms", "100",
                "reconnect.backoff.ms", "10",
                "reconnect.backoff.max.ms", "100"));
        config.putAll(connection);
        for (String setting : settings) {
            String[] keyAndValue = setting.split("=", 2);
            config.put(keyAndValue[0], keyAndValue[1]);
        }
        if (!"consumer".equals(config.get("group.protocol"))) {
            config.put("heartbeat.interval.ms", "100");
        }
        Reader reader = new Reader(config);
        readers.add(reader);
        return reader;
    }

    void pollUntil(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                fail("Gave up waiting. The consumers have: " + readers);
            }
            readers.stream().filter(reader -> !reader.isClosed()).forEach(Reader::poll);
        }
    }

    /** The reader gets these numbers next, each once and in order, and no error. Its records are then forgotten. */
    void expectNumbers(Reader reader, int from, int to) {
        pollUntil(() -> reader.records.size() >= to - from || !reader.errors.isEmpty());
        assertThat(reader.errors).isEmpty();
        assertThat(reader.values()).isEqualTo(numbers(from, to));
        reader.records.clear();
    }

    /** As {@link #expectNumbers}, for a reader that may still be hearing of a fault that has ended. */
    void expectRecovery(Reader reader, int from, int to) {
        pollUntil(() -> reader.records.size() >= to - from);
        reader.errors.clear();
        expectNumbers(reader, from, to);
    }

    Throwable firstError(Reader reader) {
        pollUntil(() -> !reader.errors.isEmpty());
        return reader.errors.get(0);
    }

    @AfterEach
    void closeReaders() {
        readers.forEach(Reader::close);
    }
}
