package io.penstock.benchmarks.plan;

import io.penstock.benchmarks.plan.Side.Library;
import java.util.List;
import java.util.Map;

/** Penstock with its defaults, and each peer stock and tuned. */
final class Sides {

    /** Large polls, socket buffers sized by the kernel, and no long wait for partitions that have been read out. */
    static final Map<String, String> TUNED_CLIENT =
            Map.of("max.poll.records", "10000", "receive.buffer.bytes", "-1", "fetch.max.wait.ms", "10");

    private static final Map<String, String> KIP_848 = Map.of("group.protocol", "consumer");

    static final Side PENSTOCK = Side.of("penstock", Library.PENSTOCK);
    static final Side PENSTOCK_CONSUMER = Side.of("penstock", Library.PENSTOCK_CONSUMER);

    static final Side SPRING_KAFKA = Side.of("spring-kafka-stock", Library.SPRING_KAFKA);
    static final Side SPRING_KAFKA_TUNED = SPRING_KAFKA
            .named("spring-kafka-tuned")
            .withClient(TUNED_CLIENT)
            .with("spring.kafka.listener.ack-mode", "time")
            .with("spring.kafka.listener.ack-time", "100ms")
            .with("benchmark.async-commits", true);

    private static final Side CLASSIC = Side.of("classic-stock", Library.KAFKA_CONSUMER);
    static final Side CLASSIC_TUNED = CLASSIC.named("classic-tuned").withClient(TUNED_CLIENT);
    static final Side KIP_848_TUNED = CLASSIC_TUNED.named("kip848-tuned").withClient(KIP_848);

    static final List<Side> LISTENERS = List.of(PENSTOCK, SPRING_KAFKA, SPRING_KAFKA_TUNED);
    static final List<Side> TUNED_LISTENERS = List.of(PENSTOCK, SPRING_KAFKA_TUNED);
    static final List<Side> POLLERS = List.of(
            PENSTOCK_CONSUMER,
            CLASSIC,
            CLASSIC_TUNED,
            CLASSIC.named("kip848-stock").withClient(KIP_848),
            KIP_848_TUNED);

    private Sides() {}

    static Side penstockPool(int workers) {
        return PENSTOCK.with("penstock.dispatch", "poll-then-thread-pool").with("penstock.workers", workers);
    }

    static Side parallelConsumerTuned(int workers) {
        return parallelConsumer(workers)
                .named("parallel-consumer-tuned")
                .withClient(TUNED_CLIENT)
                .with("buffer", 20_000);
    }

    static List<Side> pools(int workers) {
        return List.of(penstockPool(workers), parallelConsumer(workers), parallelConsumerTuned(workers));
    }

    static List<Side> tunedPools(int workers) {
        return List.of(penstockPool(workers), parallelConsumerTuned(workers));
    }

    private static Side parallelConsumer(int workers) {
        return Side.of("parallel-consumer-stock", Library.PARALLEL_CONSUMER).with("workers", workers);
    }
}
