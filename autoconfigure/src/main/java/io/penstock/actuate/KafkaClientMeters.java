package io.penstock.actuate;

import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.engine.EngineStatus.Activity;
import io.penstock.internal.support.RecentRate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.common.TopicPartition;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/**
 * The {@code kafka.consumer.*} meters that existing alerts use. Names, types and tag keys are those that Boot publishes
 * for spring-kafka, so that both fit into one Prometheus registry. Guarded by the lock of its {@link ListenerMeters}.
 */
final class KafkaClientMeters {

    private static final String FETCH = "kafka.consumer.fetch.manager.";
    private static final String COORDINATOR = "kafka.consumer.coordinator.";
    private static final String LAG_MAX = FETCH + "records.lag.max";
    private static final String LEAD_MIN = FETCH + "records.lead.min";
    private static final String CONSUMED_TOTAL = FETCH + "records.consumed.total";
    private static final String CONSUMED_RATE = FETCH + "records.consumed.rate";
    private static final String KAFKA_VERSION = kafkaVersion();

    private final MeterRegistry registry;
    private final String listenerId;
    private final RecentStatus status;
    /** By client id, and by client id and topic. They outlast partitions, so that counters keep counting. */
    private final Map<List<String>, MeterGroup> lasting = new HashMap<>();

    KafkaClientMeters(MeterRegistry registry, String listenerId, RecentStatus status) {
        this.listenerId = listenerId;
        this.registry = registry;
        this.status = status;
    }

    void addMember(String clientId) {
        lasting.computeIfAbsent(List.of(clientId), key -> member(clientId));
    }

    /** The caller removes the returned meters when the partition goes. */
    MeterGroup addPartition(String clientId, TopicPartition partition) {
        lasting.computeIfAbsent(List.of(clientId, partition.topic()), key -> topic(clientId, partition.topic()));
        MeterGroup meters = group(clientId)
                .tagged("topic", partition.topic())
                .tagged("partition", Integer.toString(partition.partition()));
        DoubleSupplier lag = () -> status.ofPartition(partition, owned -> (double) owned.lag());
        DoubleSupplier lead = () -> status.ofPartition(
                partition, owned -> owned.start() < 0 ? -1 : (double) (owned.finished() - owned.start()));
        meters.gauge(FETCH + "records.lag", "The partition's lag", lag);
        meters.gauge(LAG_MAX, "The partition's lag", lag);
        meters.gauge(FETCH + "records.lead", "How far the consumer is ahead of the start of the log", lead);
        meters.gauge(LEAD_MIN, "How far the consumer is ahead of the start of the log", lead);
        return meters;
    }

    /**
     * Until a KafkaConsumer has fetched, Micrometer publishes these names for it without a topic tag, and drops those
     * meters once finer ones exist. Ours are such finer ones, and a registry may refuse one name with two sets of tags.
     */
    void displaceCoarserMeters() {
        for (String name : List.of(LAG_MAX, LEAD_MIN, CONSUMED_TOTAL, CONSUMED_RATE)) {
            registry.find(name).meters().stream()
                    .filter(meter -> meter.getId().getTag("topic") == null)
                    .forEach(registry::remove);
        }
    }

    void remove() {
        lasting.values().forEach(MeterGroup::remove);
    }

    private MeterGroup topic(String clientId, String topic) {
        MeterGroup meters = group(clientId).tagged("topic", topic);
        DoubleSupplier consumed = () -> status.ofMember(
                clientId, member -> (double) member.consumedByTopic().getOrDefault(topic, 0L));
        meters.counter(CONSUMED_TOTAL, "Records consumed", consumed);
        meters.gauge(
                CONSUMED_RATE,
                "Records consumed a second",
                recentRate(consumed, registry.config().clock()));
        return meters;
    }

    /** A counter's growth a second over the last 30 to 60 seconds. */
    static DoubleSupplier recentRate(DoubleSupplier counter, Clock clock) {
        RecentRate rate =
                new RecentRate(new RunningTotal(counter), clock.monotonicTime(), Duration.ofSeconds(30), Duration.ZERO);
        return () -> rate.perSecond(clock.monotonicTime());
    }

    private MeterGroup member(String clientId) {
        MeterGroup meters = group(clientId);
        meters.gauge(
                COORDINATOR + "assigned.partitions",
                "Partitions owned",
                () -> (double) status.get().partitions().stream()
                        .filter(owned -> owned.clientId().equals(clientId))
                        .count());
        addLatency(meters, FETCH + "fetch", clientId, EngineStatus::fetches);
        addLatency(meters, COORDINATOR + "commit", clientId, EngineStatus::commits);
        addLatency(meters, COORDINATOR + "rebalance", clientId, EngineStatus::rebalances);
        meters.counter(
                COORDINATOR + "rebalance.latency.total",
                "Milliseconds spent in rebalances",
                read(clientId, EngineStatus::rebalances, all -> (double) all.totalMillis()));
        meters.counter(
                COORDINATOR + "failed.rebalance.total",
                "Rebalances that failed",
                read(clientId, EngineStatus::rebalances, all -> (double) all.failures()));
        meters.counter(COORDINATOR + "heartbeat.total", "Heartbeats", read(clientId, EngineStatus::heartbeats, all ->
                (double) all.count()));
        meters.gauge(
                COORDINATOR + "last.rebalance.seconds.ago",
                "Seconds since the last rebalance",
                read(clientId, EngineStatus::rebalances, KafkaClientMeters::secondsAgo));
        meters.gauge(
                COORDINATOR + "last.heartbeat.seconds.ago",
                "Seconds since the last heartbeat",
                read(clientId, EngineStatus::heartbeats, KafkaClientMeters::secondsAgo));
        return meters;
    }

    private void addLatency(
            MeterGroup meters, String name, String clientId, Function<EngineStatus, Activity> activity) {
        meters.counter(
                name + ".total", "How many have succeeded", read(clientId, activity, all -> (double) all.count()));
        meters.gauge(
                name + ".latency.avg",
                "Mean milliseconds of late",
                read(clientId, activity, Activity::recentMeanMillis));
        meters.gauge(
                name + ".latency.max",
                "Most milliseconds of late",
                read(clientId, activity, Activity::recentMaxMillis));
    }

    private DoubleSupplier read(
            String clientId, Function<EngineStatus, Activity> activity, ToDoubleFunction<Activity> value) {
        return () -> status.ofMember(clientId, member -> value.applyAsDouble(activity.apply(member.engine())));
    }

    /** Listeners that inherit one {@code client.id} have the same client ids, so {@code spring.id} tells them apart. */
    private MeterGroup group(String clientId) {
        String springId = "penstock." + listenerId + "." + clientId;
        return new MeterGroup(
                registry, Tags.of("client.id", clientId, "kafka.version", KAFKA_VERSION, "spring.id", springId));
    }

    /** The class that parses this file moved between releases of kafka-clients; the file did not. */
    private static String kafkaVersion() {
        try {
            return PropertiesLoaderUtils.loadAllProperties(
                            "kafka/kafka-version.properties", TopicPartition.class.getClassLoader())
                    .getProperty("version", "unknown");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static double secondsAgo(Activity activity) {
        return activity.millisSinceLast() < 0 ? -1 : activity.millisSinceLast() / 1_000.0;
    }
}
