package io.penstock.internal.dispatch.history;

import static org.awaitility.Awaitility.await;

import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.testkit.KafkaCluster;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** Writes records at a steady rate in all five compression settings, and notes the group's commits. */
final class Traffic implements AutoCloseable {

    private static final int KEYS = 200;
    private static final int SLICES_PER_SECOND = 50;

    /** Oldest first. */
    final Map<Integer, List<HistoryChecker.Commit>> commits = new ConcurrentHashMap<>();

    private final KafkaCluster kafka;
    private final Workload workload;
    private final List<Producer<byte[], byte[]>> producers;
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
    private final Uuid topicId;
    private final Random random;
    private volatile boolean paused;
    private volatile long sent;

    Traffic(KafkaCluster kafka, Workload workload, int partitions, int perSecond) {
        this.kafka = kafka;
        this.workload = workload;
        random = new Random(workload.seed());
        topicId = kafka.describe(workload.topic()).topicId();
        producers = Stream.of("none", "gzip", "snappy", "lz4", "zstd")
                .map(codec -> kafka.newProducer(Map.of("compression.type", codec, "linger.ms", 20)))
                .toList();
        threads.scheduleAtFixedRate(
                () -> write(partitions, perSecond / SLICES_PER_SECOND),
                0,
                1000 / SLICES_PER_SECOND,
                TimeUnit.MILLISECONDS);
        threads.scheduleWithFixedDelay(this::noteCommits, 0, 25, TimeUnit.MILLISECONDS);
    }

    private synchronized void write(int partitions, int records) {
        Producer<byte[], byte[]> producer = producers.get(random.nextInt(producers.size()));
        for (int i = 0; i < records && !paused; i++) {
            // A few keys get most of the records.
            byte[] key = ByteBuffer.allocate(4)
                    .putInt(random.nextInt(1 + random.nextInt(KEYS)))
                    .array();
            producer.send(new ProducerRecord<>(workload.topic(), random.nextInt(partitions), key, key));
            sent = sent + 1;
        }
    }

    private void noteCommits() {
        Map<TopicPartition, OffsetAndMetadata> offsets;
        try {
            offsets = kafka.committed(workload.group());
        } catch (RuntimeException brokerDown) {
            return;
        }
        long now = System.nanoTime();
        offsets.forEach((partition, offset) -> commits.computeIfAbsent(
                        partition.partition(), number -> Collections.synchronizedList(new ArrayList<>()))
                .add(new HistoryChecker.Commit(
                        now,
                        (int) offset.offset(),
                        CommitMetadata.decode(offset.metadata(), topicId, offset.offset()))));
    }

    long sent() {
        return sent;
    }

    /** Returns when all that was sent is in the log. */
    void pause() {
        paused = true;
        synchronized (this) {
            producers.forEach(Producer::flush);
        }
    }

    void resume() {
        paused = false;
    }

    @Override
    public void close() {
        paused = true;
        threads.shutdown();
        producers.forEach(producer -> producer.close(Duration.ZERO));
        await().atMost(Duration.ofMinutes(2)).until(threads::isTerminated);
    }
}
