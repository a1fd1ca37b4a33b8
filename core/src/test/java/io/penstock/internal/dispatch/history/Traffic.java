package io.penstock.internal.dispatch.history;

import static org.awaitility.Awaitility.await;

import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.testkit.KafkaClients;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** Writes records at a steady rate in all five compression settings, and notes the group's commits. */
final class Traffic implements AutoCloseable {

    /** For each partition. */
    static final int RECORDS_IN_TRANSACTION = 50;

    private static final int KEYS = 200;

    final KafkaClients kafka;
    final Workload workload;

    private final List<Notes> notes;
    private final List<Producer<byte[], byte[]>> producers;
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
    private final Map<TopicPartition, OffsetAndMetadata> latestOffsets = new ConcurrentHashMap<>();
    private final byte[] value;
    private final Uuid topicId;
    private final Random random;
    private volatile boolean paused;
    private volatile long sent;
    private volatile long limit = Long.MAX_VALUE;
    private volatile long thinFrom = Long.MAX_VALUE;
    private final int perSecond;

    /** What has been seen of one partition, oldest first. */
    private record Notes(
            Deque<PartitionHistory.Commit> commits,
            Deque<LivenessChecker.Written> written,
            AtomicInteger acknowledged) {

        Notes() {
            this(new ConcurrentLinkedDeque<>(), new ConcurrentLinkedDeque<>(), new AtomicInteger());
            commits.add(new PartitionHistory.Commit(System.nanoTime(), 0, null));
            written.add(new LivenessChecker.Written(System.nanoTime(), 0));
        }
    }

    Traffic(KafkaClients kafka, Workload workload, Trial.Load load) {
        int partitions = load.partitions();
        perSecond = load.perSecond();
        value = new byte[load.valueBytes()];
        this.kafka = kafka;
        this.workload = workload;
        notes = Stream.generate(Notes::new).limit(partitions).toList();
        random = new Random(workload.seed());
        topicId = kafka.describe(workload.topic()).topicId();
        // A broker that is cut off from the controller answers a write only when the request times out.
        producers = Stream.of("none", "gzip", "snappy", "lz4", "zstd")
                .map(codec -> kafka.newProducer(Map.of(
                        "compression.type",
                        codec,
                        "linger.ms",
                        20,
                        "request.timeout.ms",
                        3000,
                        "metadata.max.age.ms",
                        3000)))
                .toList();
        // Each slice costs the brokers a write, fetches and a commit, so light traffic comes in few.
        int slicesPerSecond = load.perSecond() <= 1000 ? 5 : 50;
        int millis = 1000 / slicesPerSecond;
        threads.scheduleAtFixedRate(
                () -> write(partitions, load.perSecond() / slicesPerSecond), 0, millis, TimeUnit.MILLISECONDS);
        threads.scheduleWithFixedDelay(this::noteCommits, 0, Math.max(25, millis / 2), TimeUnit.MILLISECONDS);
    }

    private synchronized void write(int partitions, int records) {
        Producer<byte[], byte[]> producer = producers.get(random.nextInt(producers.size()));
        int slice = sent < thinFrom ? records : records / 5;
        for (int i = 0; i < slice && !paused && sent < limit; i++) {
            send(producer, random.nextInt(partitions), random);
            sent = sent + 1;
        }
        noteWritten();
    }

    private synchronized void noteWritten() {
        for (Notes partition : notes) {
            int end = partition.acknowledged().get();
            if (end > partition.written().getLast().end()) {
                partition.written().add(new LivenessChecker.Written(System.nanoTime(), end));
            }
        }
    }

    private void send(Producer<byte[], byte[]> producer, int partition, Random dice) {
        // A few keys get most of the records.
        byte[] key = PartitionHistory.keyBytes(dice.nextInt(1 + dice.nextInt(KEYS)));
        producer.send(new ProducerRecord<>(workload.topic(), partition, key, value), (written, failure) -> {
            if (failure == null) {
                notes.get(partition).acknowledged().accumulateAndGet((int) written.offset() + 1, Math::max);
            }
        });
    }

    /** Returns when the transaction's records are in every partition. The caller ends it, and closes the producer. */
    Producer<byte[], byte[]> openTransaction(Random dice) {
        Producer<byte[], byte[]> producer = kafka.newProducer(
                Map.of("transactional.id", KafkaClients.uniqueName("transaction"), "transaction.timeout.ms", 300_000));
        producer.initTransactions();
        producer.beginTransaction();
        for (int i = 0; i < RECORDS_IN_TRANSACTION * notes.size(); i++) {
            send(producer, i % notes.size(), dice);
        }
        producer.flush();
        noteWritten();
        return producer;
    }

    private void noteCommits() {
        Map<TopicPartition, OffsetAndMetadata> offsets;
        try {
            offsets = kafka.committed(workload.group());
        } catch (RuntimeException brokerDown) {
            return;
        }
        long now = System.nanoTime();
        offsets.forEach((partition, offset) -> {
            if (offset != null && !offset.equals(latestOffsets.put(partition, offset))) {
                Marks marks = CommitMetadata.decode(offset.metadata(), topicId, offset.offset());
                notes.get(partition.partition())
                        .commits()
                        .add(new PartitionHistory.Commit(now, (int) offset.offset(), marks));
            }
        });
    }

    List<TopicPartition> partitions() {
        return IntStream.range(0, notes.size())
                .mapToObj(number -> new TopicPartition(workload.topic(), number))
                .toList();
    }

    List<PartitionHistory.Commit> commits(int partition) {
        return List.copyOf(notes.get(partition).commits());
    }

    PartitionHistory.Commit latestCommit(int partition) {
        return notes.get(partition).commits().getLast();
    }

    List<LivenessChecker.Written> written(int partition) {
        return List.copyOf(notes.get(partition).written());
    }

    long sent() {
        return sent;
    }

    /** Keeps a busy machine, on which a member takes long to start, from piling up a backlog that it cannot work off. */
    void limitToAFewSeconds() {
        limit = sent + 5L * perSecond;
    }

    /** Once so many records have been sent in all, the rate falls to a fifth. */
    void thinOutFrom(long records) {
        thinFrom = records;
    }

    void liftLimit() {
        limit = Long.MAX_VALUE;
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
