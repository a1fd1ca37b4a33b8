package io.penstock.internal.client;

import static io.penstock.internal.record.Batches.PARTITION;
import static io.penstock.internal.record.Batches.plain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.record.Batches;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.PartitionFeed.Origin;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a poll returns when feeds are replaced under it. The test plays the engine's part. */
class RecordCollectorTest {

    private static final TopicPartition OTHER = new TopicPartition("orders", 4);

    private final EngineInbox inbox = new EngineInbox(new WakeableWait());
    private final FetchMetrics metrics = new FetchMetrics(new Metrics());
    private final AssignedPartitions assignment = new AssignedPartitions(null, inbox, metrics);
    private RecordCollector<byte[], byte[]> collector;

    @AfterEach
    void close() {
        collector.close();
    }

    @ParameterizedTest
    @CsvSource({
        "RESET, 10, '[2, 3, 4, 10]'",
        "TRUNCATION, 4, '[2, 3, 4]'",
        "TRUNCATION, 1, '[1]'",
        "NEW_TOPIC, 0, '[0]'"
    })
    void decodedRecordsOutliveTheirFeedOnlyIfTheyAreStillValid(Origin origin, long start, String expected) {
        assign(2, PARTITION);
        PartitionFeed old = open(PARTITION, Origin.COMMITTED, 0, plain(0, 1, 2, 3, 4));
        assertThat(poll()).containsExactly(0L, 1L);

        old.close();
        assertThat(collector.collect()).isNull();
        assertThat(assignment.consumed()).isEmpty();

        open(PARTITION, origin, start, plain(start));
        assertThat(assignment.consumed().get(PARTITION).offset()).isEqualTo(Math.min(2, start));
        assertThat(Stream.of(poll(), poll()).flatMap(List::stream).toList()).hasToString(expected);
        assertThat(assignment.consumed().get(PARTITION).offset()).isEqualTo(start + 1);
    }

    @Test
    void aPartitionWithABacklogDoesNotStarveAnother() {
        assign(500, PARTITION, OTHER);
        open(PARTITION, Origin.COMMITTED, 0, batches(0, 100_000));
        open(OTHER, Origin.COMMITTED, 0, plain(0));
        int before = 0;
        for (var records = collector.collect(); records.records(OTHER).isEmpty(); records = collector.collect()) {
            before += records.count();
        }
        assertThat(before).isLessThan(20_000);
    }

    @Test
    void bytesThatHaveComeAreReturnedWhereverATurnEnds() {
        assign(997, PARTITION);
        for (int polls = 1; polls < 20; polls++) {
            PartitionFeed feed = open(PARTITION, Origin.SEEK, 0, batches(0, 20_000));
            for (int i = 0; i < polls; i++) {
                assertThat(poll()).isNotEmpty();
            }
            feed.close();
        }
    }

    @Test
    void recordsOfOnePartitionGoOutBeforeTheFailureOfTheNext() {
        assign(500, PARTITION, OTHER);
        byte[] damaged = plain(0);
        damaged[damaged.length - 2] ^= 1;
        open(PARTITION, Origin.COMMITTED, 0, plain(0, 1));
        PartitionFeed bad = open(OTHER, Origin.COMMITTED, 0, damaged);

        assertThat(poll()).containsExactly(0L, 1L);
        assertThatThrownBy(collector::collect).isInstanceOf(BadBatchException.class);
        assertThat(bad.cursor().offset()).as("fetched again").isZero();
        assertThat(assignment.consumed().get(OTHER).offset()).isZero();
    }

    private void assign(int maxPollRecords, TopicPartition... partitions) {
        ByteArrayDeserializer bytes = new ByteArrayDeserializer();
        Map<String, Object> settings = Map.of("bootstrap.servers", "unused", "max.poll.records", maxPollRecords);
        collector = new RecordCollector<>(
                assignment,
                new RecordFactory<>(bytes, bytes),
                metrics,
                new ConsumerConfig(ConsumerConfig.appendDeserializerToConfig(settings, bytes, bytes)));
        assignment.add(new LinkedHashSet<>(List.of(partitions)));
    }

    private PartitionFeed open(TopicPartition partition, Origin origin, long from, byte[] log) {
        PartitionFeed feed = Batches.feed(partition, origin, log, from);
        inbox.onFeed(feed);
        return feed;
    }

    private List<Long> poll() {
        var records = collector.collect();
        return records == null
                ? List.of()
                : records.records(PARTITION).stream()
                        .map(ConsumerRecord::offset)
                        .toList();
    }

    private static byte[] batches(long from, long to) {
        return Batches.join(LongStream.iterate(from, base -> base < to, base -> base + 100)
                .mapToObj(base -> plain(LongStream.range(base, base + 100).toArray()))
                .toArray(byte[][]::new));
    }
}
