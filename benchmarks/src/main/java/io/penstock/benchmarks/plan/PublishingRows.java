package io.penstock.benchmarks.plan;

import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.data.Dataset.Trait;
import io.penstock.benchmarks.plan.Side.Library;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The rows in which each record leads to a result in another topic, and their sides. */
final class PublishingRows {

    private static final int PARTITIONS = 6;
    private static final int WORKERS = 500;
    private static final Dataset TEXT =
            Dataset.of(6_000_000, 120, "lz4").withPartitions(PARTITIONS).withKeys(50_000);
    private static final Dataset JSON = Dataset.of(1_200_000, 400, "zstd", Trait.JSON)
            .withPartitions(PARTITIONS)
            .withKeys(50_000);

    /** Large batches and requests, and a short wait when the previous transaction is still being completed. */
    private static final Map<String, String> TUNED_PRODUCER = Map.of(
            "batch.size", "262144",
            "linger.ms", "10",
            "buffer.memory", "67108864",
            "max.request.size", "4194304",
            "send.buffer.bytes", "-1",
            "retry.backoff.ms", "5");

    private static final Map<String, String> READ_COMMITTED = Map.of("isolation.level", "read_committed");

    private static final Side SPRING_KAFKA = Side.of("spring-kafka-tuned", Library.SPRING_KAFKA)
            .withClient(Sides.TUNED_CLIENT)
            // A poll returns only what has been fetched, and each poll ends with a wait for the broker.
            .withClient(Map.of("max.poll.records", "100000", "max.partition.fetch.bytes", "4194304"))
            .withProducer(TUNED_PRODUCER)
            .with("spring.kafka.listener.type", "batch");

    /** A worker waits until the broker has its result, so the producer must not linger. */
    private static final Side PARALLEL_CONSUMER = Sides.parallelConsumerTuned(WORKERS)
            .withClient(READ_COMMITTED)
            .withProducer(TUNED_PRODUCER)
            .withProducer(Map.of("linger.ms", "0"))
            .with("eager", true);

    private static final Side BARE_PRODUCER =
            Side.of("bare-producer", Library.BARE_PRODUCER).withProducer(TUNED_PRODUCER);

    private PublishingRows() {}

    static List<Row> all() {
        Side penstock = exactlyOnce(Sides.PENSTOCK);
        Side pool = exactlyOnce(Sides.penstockPool(WORKERS));
        Side springKafkaAtLeastOnce = SPRING_KAFKA.with("benchmark.async-commits", true);
        return List.of(
                Row.of(
                        "once",
                        "Exactly once, 120 B, no work",
                        TEXT,
                        Work.COPY,
                        List.of(
                                penstock,
                                exactlyOnce(Sides.PENSTOCK.with("penstock.dispatch", "poll-then-thread-pool"))
                                        .named("penstock-pool"),
                                transactionPerPoll(100_000),
                                PARALLEL_CONSUMER,
                                BARE_PRODUCER)),
                Row.of(
                        "once-sleep",
                        "Exactly once, 500 workers, 5 ms sleep, 50,000 keys",
                        TEXT,
                        Work.COPY_AFTER_5_MS,
                        List.of(pool, consumerPerPartition(100), PARALLEL_CONSUMER)),
                slowCalls("once-slow", 5_000, pool, consumerPerPartition(20), PARALLEL_CONSUMER),
                slowCalls("once-slow-busy", 25_000, pool),
                Row.of(
                        "once-json",
                        "Exactly once, JSON in and out, 400 B",
                        JSON,
                        Work.COPY_JSON,
                        List.of(penstock, transactionPerPoll(30_000))),
                Row.of(
                        "once-100kb",
                        "Exactly once, 100 KB results",
                        TEXT,
                        Work.ENLARGE,
                        List.of(penstock, transactionPerPoll(500))),
                Row.of(
                        "at-least-once",
                        "Results at least once, 120 B, no work",
                        TEXT,
                        Work.COPY,
                        List.of(
                                Sides.PENSTOCK,
                                springKafkaAtLeastOnce,
                                springKafkaAtLeastOnce
                                        .named("spring-kafka-send-to")
                                        .withClient(Sides.TUNED_CLIENT)
                                        .with("spring.kafka.listener.type", "single"))));
    }

    private static Row slowCalls(String name, int perSecond, Side... sides) {
        return Row.of(
                        name,
                        "Exactly once, 1 call in 1,000 takes 1 s, " + perSecond / 1_000 + ",000 records/s",
                        TEXT,
                        Work.COPY_WITH_SLOW_CALLS,
                        Stream.of(sides)
                                .map(side -> side.with("benchmark.rate", perSecond))
                                .toList())
                .measuring(Measure.RESULT_LATENCY);
    }

    private static Side exactlyOnce(Side penstock) {
        return penstock.with("penstock.exactly-once", "kafka");
    }

    private static Side transactionPerPoll(int records) {
        return SPRING_KAFKA
                .withClient(READ_COMMITTED)
                .withClient(Map.of("max.poll.records", Integer.toString(records)))
                .with("spring.kafka.producer.transaction-id-prefix", "benchmark-");
    }

    /** The short heartbeat only shortens the wait for all members to join, which is not timed. */
    private static Side consumerPerPartition(int recordsPerPoll) {
        return transactionPerPoll(recordsPerPoll)
                .withClient(Map.of("heartbeat.interval.ms", "500"))
                .with("spring.kafka.listener.concurrency", PARTITIONS);
    }
}
