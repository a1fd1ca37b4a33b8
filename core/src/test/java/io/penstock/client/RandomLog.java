package io.penstock.client;

import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaCluster;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * A topic filled from a seed, which no longer changes: all codecs, headers, nulls, and interleaved transactions.
 *
 * @param firstTime the records' timestamps lie within {@link #TIME_SPAN} of it
 */
record RandomLog(String topic, long firstTime) {

    enum Kind {
        /** With its first records deleted. */
        TRIMMED,
        COMPACTED,
        LOG_APPEND_TIME
    }

    static final int PARTITIONS = 3;
    static final int TIME_SPAN = 100_000;

    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    private static final int BURSTS = 60;
    private static final int KEYS = 150;

    static RandomLog write(Kind kind, long seed) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        String topic = kafka.createTopic(
                PARTITIONS,
                Map.of(
                        "segment.ms",
                        "600000",
                        "min.cleanable.dirty.ratio",
                        "0",
                        "message.timestamp.type",
                        kind == Kind.LOG_APPEND_TIME ? "LogAppendTime" : "CreateTime"));
        RandomLog log = new RandomLog(topic, System.currentTimeMillis() - TIME_SPAN / 2);
        log.fill(new Random(seed), kind != Kind.COMPACTED);
        if (kind == Kind.TRIMMED) {
            kafka.admin()
                    .deleteRecords(Map.of(log.partitions().get(0), RecordsToDelete.beforeOffset(17)))
                    .all()
                    .get();
        } else if (kind == Kind.COMPACTED) {
            log.compact();
        }
        return log;
    }

    List<TopicPartition> partitions() {
        return IntStream.range(0, PARTITIONS)
                .mapToObj(i -> new TopicPartition(topic, i))
                .toList();
    }

    private void fill(Random random, boolean nullKeys) {
        List<Producer<byte[], byte[]>> producers = new ArrayList<>();
        for (int i = 0; i < 2 * CODECS.size(); i++) {
            Map<String, Object> settings = new HashMap<>(Map.of(
                    "compression.type", CODECS.get(i % CODECS.size()), "linger.ms", 1_000, "retry.backoff.ms", 10));
            if (i >= CODECS.size()) {
                settings.put("transactional.id", topic + i);
            }
            producers.add(KafkaCluster.shared().newProducer(settings));
        }
        producers.subList(CODECS.size(), producers.size()).forEach(Producer::initTransactions);
        Set<Producer<byte[], byte[]>> inTransaction = new LinkedHashSet<>();
        for (int burst = 0; burst < BURSTS; burst++) {
            int which = random.nextInt(producers.size());
            Producer<byte[], byte[]> producer = producers.get(which);
            if (which >= CODECS.size() && inTransaction.add(producer)) {
                producer.beginTransaction();
            }
            for (int left = 1 + random.nextInt(40); left > 0; left--) {
                producer.send(record(random, nullKeys));
            }
            producer.flush();
            if (random.nextBoolean() && inTransaction.remove(producer)) {
                end(producer, random);
            }
        }
        inTransaction.forEach(producer -> end(producer, random));
        producers.forEach(Producer::close);
        awaitMarkers();
    }

    private static void end(Producer<?, ?> producer, Random random) {
        if (random.nextBoolean()) {
            producer.commitTransaction();
        } else {
            producer.abortTransaction();
        }
    }

    private void awaitMarkers() {
        try (var stable = Client.KAFKA.open(Client.settings("isolation.level", "read_committed"))) {
            await().atMost(Client.PATIENCE)
                    .until(() -> stable.endOffsets(partitions()).entrySet().stream()
                            .allMatch(end ->
                                    end.getValue() == KafkaCluster.shared().endOffset(end.getKey())));
        }
    }

    private ProducerRecord<byte[], byte[]> record(Random random, boolean nullKeys) {
        List<Header> headers = IntStream.range(0, Math.max(0, random.nextInt(6) - 2))
                .<Header>mapToObj(i -> new RecordHeader("h" + random.nextInt(2), text(random, 10)))
                .toList();
        byte[] key = nullKeys && random.nextInt(5) == 0
                ? null
                : ("k" + random.nextInt(KEYS)).getBytes(StandardCharsets.UTF_8);
        byte[] value = text(random, random.nextInt(50) == 0 ? 20_000 : 60);
        return new ProducerRecord<>(
                topic, random.nextInt(PARTITIONS), firstTime + random.nextInt(TIME_SPAN), key, value, headers);
    }

    private static byte[] text(Random random, int max) {
        return random.nextInt(8) == 0
                ? null
                : ("é" + random.nextInt()).repeat(random.nextInt(1 + max / 10)).getBytes(StandardCharsets.UTF_8);
    }

    /** A record from the near future closes each segment, and one pass of the cleaner then leaves each key once. */
    private void compact() throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        long later = firstTime + Duration.ofMinutes(30).toMillis();
        kafka.sendAll(partitions().stream()
                .map(partition -> new ProducerRecord<>(topic, partition.partition(), later, new byte[1], new byte[1]))
                .toList());
        kafka.admin()
                .incrementalAlterConfigs(Map.of(
                        new ConfigResource(ConfigResource.Type.TOPIC, topic),
                        List.of(new AlterConfigOp(
                                new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET))))
                .all()
                .get();
        try (var reader = Client.KAFKA.open(Client.settings())) {
            for (TopicPartition partition : partitions()) {
                reader.assign(List.of(partition));
                long end = kafka.endOffset(partition);
                await().atMost(Client.PATIENCE).pollInSameThread().until(() -> {
                    reader.seek(partition, 0);
                    var records = Client.pollUntil(reader, all -> reader.position(partition) == end);
                    return records.stream().map(ConsumerRecord::key).distinct().count() == records.size();
                });
            }
        }
    }
}
