package io.penstock.benchmarks.data;

import io.penstock.benchmarks.data.Dataset.Trait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Creates and fills topics, and places groups in them. */
public final class Topics implements AutoCloseable {

    private static final int TRANSACTION_RECORDS = 1_600;
    private static final int MAX_MESSAGE_BYTES = 4 << 20;

    private final String servers;
    private final Admin admin;

    public Topics(String servers) {
        this.servers = servers;
        this.admin = Admin.create(Map.of("bootstrap.servers", servers));
    }

    public void create(String topic, int partitions) {
        var configs = Map.of("retention.ms", "-1", "max.message.bytes", Integer.toString(MAX_MESSAGE_BYTES));
        await(admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(configs)))
                .all());
        awaitListing(topic, true);
    }

    public void delete(String topic) {
        if (listed(topic)) {
            await(admin.deleteTopics(List.of(topic)).all());
            awaitListing(topic, false);
        }
    }

    public void deleteEndingIn(String suffix) {
        await(admin.listTopics().names()).stream()
                .filter(topic -> topic.endsWith(suffix))
                .forEach(this::delete);
    }

    /** The end of each partition, open transactions included. For a new topic, this waits until it has leaders. */
    public Map<TopicPartition, Long> ends(String topic, int partitions) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            request.put(new TopicPartition(topic, partition), OffsetSpec.latest());
        }
        Map<TopicPartition, Long> ends = new HashMap<>();
        await(admin.listOffsets(request).all()).forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    /** The sum of the group's committed offsets. Those in a transaction that is still open do not count. */
    public int committed(String group) {
        return await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()).values().stream()
                .mapToInt(committed -> Math.toIntExact(committed.offset()))
                .sum();
    }

    /** Writes the dataset, in place of whatever an interrupted run left. */
    public void fill(Dataset data) {
        delete(data.topic());
        create(data.topic(), data.partitions());
        Map<String, Object> settings = new HashMap<>();
        settings.put("compression.type", data.compression());
        settings.put("batch.size", data.has(Trait.ONE_RECORD_BATCHES) ? 0 : 64 << 10);
        settings.put("linger.ms", 10_000);
        settings.put("buffer.memory", 256L << 20);
        settings.put("max.request.size", MAX_MESSAGE_BYTES);
        // With several requests in flight, a partition that is still being created can refuse the first of them.
        settings.put("max.in.flight.requests.per.connection", 1);
        if (data.has(Trait.ABORTS)) {
            settings.put("transactional.id", data.topic());
            settings.put("retry.backoff.ms", 1);
        }
        RecordSource source = new RecordSource(data, data.topic());
        try (var producer = producer(settings)) {
            if (data.has(Trait.ABORTS)) {
                writeTransactions(producer, source, data.records());
            } else {
                write(producer, source, 0, data.records());
            }
        }
    }

    public Producer<byte[], byte[]> producer(Map<String, Object> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", servers);
        return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Commits offsets for a group without members, so that it will read the last {@code records} of the dataset. */
    public void placeBeforeTail(String group, Dataset data, int records) {
        int start = (data.records() - records) / data.busyPartitions();
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (int partition = 0; partition < data.partitions(); partition++) {
            offsets.put(
                    new TopicPartition(data.topic(), partition),
                    new OffsetAndMetadata(partition < data.busyPartitions() ? start : 0));
        }
        await(admin.alterConsumerGroupOffsets(group, offsets).all());
    }

    @Override
    public void close() {
        admin.close();
    }

    private boolean listed(String topic) {
        return await(admin.listTopics().names()).contains(topic);
    }

    /** The controller answers a change before the broker has heard of it. */
    private void awaitListing(String topic, boolean expected) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (listed(topic) != expected) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("The broker did not learn of the change to " + topic);
            }
            LockSupport.parkNanos(5_000_000);
        }
    }

    private static void writeTransactions(Producer<byte[], byte[]> producer, RecordSource source, int records) {
        producer.initTransactions();
        for (int from = 0; from < records; from += TRANSACTION_RECORDS) {
            int to = Math.min(records, from + TRANSACTION_RECORDS);
            producer.beginTransaction();
            write(producer, source, from, to);
            producer.abortTransaction();
            producer.beginTransaction();
            write(producer, source, from, to);
            producer.commitTransaction();
        }
    }

    private static void write(Producer<byte[], byte[]> producer, RecordSource source, int from, int to) {
        AtomicReference<Exception> failure = new AtomicReference<>();
        for (int number = from; number < to; number++) {
            producer.send(source.record(number), (written, error) -> {
                if (error != null) {
                    failure.set(error);
                }
            });
        }
        producer.flush();
        if (failure.get() != null) {
            throw new IllegalStateException("Could not fill the topic", failure.get());
        }
    }

    private static <T> T await(KafkaFuture<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
