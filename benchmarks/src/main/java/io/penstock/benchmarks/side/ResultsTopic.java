package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.data.Order;
import io.penstock.benchmarks.data.Topics;
import io.penstock.benchmarks.plan.Work;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import tools.jackson.databind.json.JsonMapper;

/**
 * A new topic for the results of one pass, as Kafka's own {@code read_committed} consumer sees it. Closing deletes it.
 * One thread at a time may use it.
 */
final class ResultsTopic implements AutoCloseable {

    private final Job job;
    private final Topics topics;
    private final KafkaConsumer<byte[], byte[]> reader;
    private long sum;

    ResultsTopic(Job job, Topics topics) {
        this.job = job;
        this.topics = topics;
        topics.create(job.resultsTopic(), job.data().partitions());
        this.reader = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        job.servers(),
                        "isolation.level",
                        "read_committed",
                        "auto.offset.reset",
                        "earliest",
                        "allow.auto.create.topics",
                        false,
                        "max.poll.records",
                        10_000,
                        "receive.buffer.bytes",
                        -1),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        reader.assign(ends().keySet());
    }

    /** Passes on the values that have become visible, after a short wait if there are none. */
    void poll(Consumer<byte[]> visible) {
        for (ConsumerRecord<byte[], byte[]> result : reader.poll(Duration.ofMillis(20))) {
            if (result.key() == null) {
                throw new IllegalStateException("A result lacks the key of its record");
            }
            sum += job.work() == Work.COPY_JSON
                    ? Checksum.of(JsonMapper.shared().readValue(result.value(), Order.class))
                    : Checksum.of(result.value());
            visible.accept(result.value());
        }
    }

    /** Reads to the end, and throws unless the topic holds one result for each record in this range, and no other. */
    void verify(int from, int to) {
        Map<TopicPartition, Long> ends = ends();
        long deadline = System.nanoTime() + ChecksumTotal.PATIENCE_NANOS;
        while (ends.entrySet().stream().anyMatch(end -> reader.position(end.getKey()) < end.getValue())) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("Could not read the results to their end; is a transaction open?");
            }
            poll(value -> {});
        }
        Dataset results = job.work() == Work.ENLARGE
                ? job.data().withValueBytes(PublishingListeners.LARGE_RESULT_BYTES)
                : job.data();
        ChecksumTotal.verify(sum, Checksum.expected(results, from, to));
    }

    @Override
    public void close() {
        // Deleting first answers the reader's waiting fetch, which its close would otherwise sit out.
        topics.delete(job.resultsTopic());
        reader.close();
    }

    private Map<TopicPartition, Long> ends() {
        return topics.ends(job.resultsTopic(), job.data().partitions());
    }
}
