package io.penstock.benchmarks.plan;

import static io.penstock.benchmarks.plan.Sides.LISTENERS;
import static io.penstock.benchmarks.plan.Sides.PENSTOCK;
import static io.penstock.benchmarks.plan.Sides.POLLERS;
import static io.penstock.benchmarks.plan.Sides.SPRING_KAFKA;
import static io.penstock.benchmarks.plan.Sides.SPRING_KAFKA_TUNED;
import static io.penstock.benchmarks.plan.Sides.TUNED_LISTENERS;
import static io.penstock.benchmarks.plan.Sides.parallelConsumerTuned;
import static io.penstock.benchmarks.plan.Sides.penstockPool;
import static io.penstock.benchmarks.plan.Sides.pools;
import static io.penstock.benchmarks.plan.Sides.tunedPools;

import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.data.Dataset.Trait;
import io.penstock.benchmarks.plan.Row.Flag;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Every row, in named sets. */
public final class Rows {

    private static final Dataset TEXT = Dataset.of(4_000_000, 120, "lz4").withKeys(50_000);
    private static final Dataset JSON = Dataset.of(600_000, 400, "zstd", Trait.JSON);
    private static final Dataset SKEWED =
            Dataset.of(160_000, 120, "lz4", Trait.SKEWED).withKeys(10_000);
    private static final Dataset HEADERS =
            Dataset.of(1_600_000, 120, "lz4", Trait.HEADERS).withKeys(50_000);
    private static final Dataset FEW = Dataset.of(16, 120, "none");
    private static final Dataset SCALE_1 =
            Dataset.of(500_000, 120, "lz4").withPartitions(10).withKeys(10_000);
    private static final Dataset SCALE_10 =
            SCALE_1.scaled(10).withPartitions(100).withKeys(100_000);

    private Rows() {}

    public static Map<String, List<Row>> sets() {
        Map<String, List<Row>> sets = new LinkedHashMap<>();
        sets.put("main", headline());
        sets.put(
                "wide",
                Stream.of(shapes(), inputs("", "", TUNED_LISTENERS), features(), scale())
                        .flatMap(List::stream)
                        .toList());
        sets.put("wide-pool", inputs("-pool", ", pool", tunedPools(16)));
        sets.put(
                "wide-poll",
                inputs("-poll", ", poll", List.of(Sides.PENSTOCK_CONSUMER, Sides.CLASSIC_TUNED, Sides.KIP_848_TUNED)));
        sets.put("exactly-once", PublishingRows.all());
        return sets;
    }

    private static List<Row> headline() {
        List<Side> bothModels =
                List.of(PENSTOCK, penstockPool(16).named("penstock-pool"), SPRING_KAFKA, SPRING_KAFKA_TUNED);
        return List.of(
                Row.of("string", "String listener, 120 B, lz4", TEXT, Work.STRING, LISTENERS),
                Row.of("strings", "List<String> listener, 120 B, lz4", TEXT, Work.STRINGS, LISTENERS),
                Row.of("json", "JSON listener, 400 B, zstd", JSON, Work.JSON, LISTENERS),
                Row.of("pool", "Pool, key order, 16 workers, no work", TEXT, Work.STRING, pools(16)),
                Row.of(
                                "pool-sleep",
                                "Pool, 1,000 workers, 10 ms sleep, 50,000 keys",
                                TEXT,
                                Work.SLEEP_10_MS,
                                pools(1_000))
                        .flagged(Flag.LONG_PASSES),
                Row.of("pool-skewed", "Pool, 200 workers, 2 ms sleep, skewed keys", SKEWED, Work.SLEEP_2_MS, pools(200))
                        .flagged(Flag.LONG_PASSES),
                Row.of("poll-100b", "poll, 100 B", Dataset.of(6_400_000, 100, "none"), Work.BYTES, POLLERS),
                Row.of("poll-100b-lz4", "poll, 100 B, lz4", Dataset.of(6_400_000, 100, "lz4"), Work.BYTES, POLLERS),
                Row.of("poll-1kb", "poll, 1 KB", Dataset.of(960_000, 1_000, "none"), Work.BYTES, POLLERS),
                Row.of("poll-1kb-zstd", "poll, 1 KB, zstd", Dataset.of(400_000, 1_000, "zstd"), Work.BYTES, POLLERS),
                Row.of("latency", "Send to listener at 1,000 records/s", FEW.withKeys(1_000), Work.TIMED, bothModels)
                        .measuring(Measure.LATENCY),
                Row.of("idle", "20 idle listeners", FEW, Work.STRING, List.of(PENSTOCK, SPRING_KAFKA))
                        .measuring(Measure.IDLE_CPU));
    }

    private static List<Row> shapes() {
        return List.of(
                Row.of("bytes", "byte[] listener", TEXT, Work.BYTES, TUNED_LISTENERS),
                Row.of("record", "ConsumerRecord listener, 3 headers", HEADERS, Work.RECORD, TUNED_LISTENERS),
                Row.of("key-header", "Value, key and header parameters", HEADERS, Work.KEY_AND_HEADER, TUNED_LISTENERS),
                Row.of("bytes-batch", "List<byte[]> listener", TEXT, Work.BYTES_BATCH, TUNED_LISTENERS),
                Row.of("records", "List<ConsumerRecord> listener, 3 headers", HEADERS, Work.RECORDS, TUNED_LISTENERS),
                Row.of("json-batch", "List<Order> listener", JSON, Work.JSON_BATCH, TUNED_LISTENERS));
    }

    /** Topics and networks that the main rows do not cover, for any one interface. */
    private static List<Row> inputs(String suffix, String through, List<Side> sides) {
        Dataset lz4 = Dataset.of(2_000_000, 120, "lz4");
        Work work = Work.STRING;
        // With one partition to read, its limit is the size of a whole fetch.
        List<Side> largeFetches = sides.stream()
                .map(side -> side.peer() ? side.withClient(Map.of("max.partition.fetch.bytes", "4194304")) : side)
                .toList();
        // Parallel Consumer runs records without a key one at a time, where Penstock gives them no order.
        boolean keyed = sides.stream().anyMatch(side -> side.library() == Side.Library.PARALLEL_CONSUMER);
        return Stream.of(
                        Row.of("gzip", "gzip", Dataset.of(800_000, 120, "gzip"), work, sides),
                        Row.of("snappy", "snappy", Dataset.of(2_000_000, 120, "snappy"), work, sides),
                        Row.of("tls", "TLS", TEXT, work, sides).over(BrokerAccess.TLS),
                        Row.of(
                                        "aborts",
                                        "read_committed, half aborted",
                                        Dataset.of(400_000, 120, "lz4", Trait.ABORTS),
                                        work,
                                        sides)
                                .withClient(Map.of("isolation.level", "read_committed")),
                        Row.of(
                                "one-record-batches",
                                "One-record batches",
                                Dataset.of(320_000, 120, "lz4", Trait.ONE_RECORD_BATCHES),
                                work,
                                sides),
                        Row.of("1mb", "1 MB records", Dataset.of(640, 1_000_000, "none"), work, sides),
                        Row.of("1-partition", "1 partition", lz4.withPartitions(1), work, largeFetches),
                        Row.of("1000-partitions", "1,000 partitions", lz4.withPartitions(1_000), work, sides),
                        Row.of(
                                "one-busy",
                                "1 busy partition of 100",
                                Dataset.of(2_000_000, 120, "lz4", Trait.ONE_BUSY_PARTITION)
                                        .withPartitions(100),
                                work,
                                largeFetches),
                        Row.of("delay", "20 ms round trip", TEXT, work, sides).over(BrokerAccess.DELAYED))
                .map(row -> new Row(
                        row.name() + suffix,
                        row.title() + through,
                        row.measure(),
                        keyed ? row.data().withKeys(50_000) : row.data(),
                        work,
                        row.sides(),
                        row.route(),
                        row.flags()))
                .toList();
    }

    private static List<Row> features() {
        Map<String, String> quickRetries = Map.of("penstock.retry.initial-delay", "0ms");
        return List.of(
                Row.of(
                        "two-consumers",
                        "String listener, 2 consumers",
                        TEXT,
                        Work.STRING,
                        List.of(
                                PENSTOCK.with("penstock.consumers", 2),
                                SPRING_KAFKA_TUNED.with("spring.kafka.listener.concurrency", 2))),
                Row.of(
                        "failing",
                        "1% fail once, retried at once",
                        TEXT,
                        Work.FAILING,
                        List.of(PENSTOCK.withSettings(quickRetries), SPRING_KAFKA_TUNED)),
                Row.of(
                        "failing-pool",
                        "1% fail once, retried at once, pool",
                        TEXT,
                        Work.FAILING,
                        List.of(penstockPool(16).withSettings(quickRetries), parallelConsumerTuned(16))),
                Row.of(
                        "async",
                        "Listener returns a CompletableFuture (pool: 1,000 open)",
                        TEXT,
                        Work.ASYNC,
                        List.of(
                                PENSTOCK,
                                // The peer keeps no order and has no limit on open futures; this comes nearest.
                                penstockPool(1_000).named("penstock-pool"),
                                SPRING_KAFKA_TUNED.with("spring.kafka.listener.ack-mode", "manual"))),
                Row.of(
                                "virtual",
                                "1,000 virtual threads, 10 ms sleep",
                                TEXT,
                                Work.SLEEP_10_MS,
                                List.of(
                                        penstockPool(1_000).with("spring.threads.virtual.enabled", true),
                                        parallelConsumerTuned(1_000)))
                        .flagged(Flag.LONG_PASSES, Flag.NEEDS_JAVA_21),
                Row.of(
                        "observation",
                        "Observation on",
                        TEXT,
                        Work.STRING,
                        List.of(
                                PENSTOCK.with("penstock.observation-enabled", true),
                                SPRING_KAFKA_TUNED.with("spring.kafka.listener.observation-enabled", true))),
                // At the default of 3 s, the figure would be the wait for the next heartbeat and little else.
                Row.of("hand-over", "Hand-over from a member that stops", FEW, Work.STRING, TUNED_LISTENERS)
                        .withClient(Map.of("heartbeat.interval.ms", "100"))
                        .measuring(Measure.HAND_OVER),
                Row.of("start-up", "JVM start to first record", FEW, Work.STRING, List.of(PENSTOCK, SPRING_KAFKA))
                        .measuring(Measure.START_UP));
    }

    private static List<Row> scale() {
        String small = "10 partitions, 10,000 keys, backlog 500,000";
        String large = "100 partitions, 100,000 keys, backlog 5,000,000";
        return Stream.of(
                        Row.of("scale-1", small, SCALE_1, Work.STRING, TUNED_LISTENERS),
                        Row.of("scale-10", large, SCALE_10, Work.STRING, TUNED_LISTENERS),
                        Row.of("scale-1-pool", "Pool, " + small, SCALE_1, Work.STRING, tunedPools(16)),
                        Row.of("scale-10-pool", "Pool, " + large, SCALE_10, Work.STRING, tunedPools(16)))
                .map(row -> row.flagged(Flag.MEMORY))
                .toList();
    }
}
