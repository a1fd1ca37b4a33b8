package io.penstock.internal.client;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.Sensor;

/** What has been consumed, and how far behind each partition is. Written by the caller's thread. */
final class FetchMetrics {

    private record Consumed(Sensor records, Sensor bytes) {

        Consumed(MetricGroup group) {
            this(
                    group.rateAndTotal("records-consumed", "Records returned"),
                    group.rateAndTotal("bytes-consumed", "Uncompressed bytes returned"));
        }

        void add(int recordCount, long byteCount, long now) {
            records.record(recordCount, now);
            bytes.record((double) byteCount, now);
        }
    }

    private final Metrics registry;
    private final Consumed total;
    private final Map<String, Consumed> byTopic = new HashMap<>();
    private final Map<PartitionReader, List<MetricName>> byReader = new HashMap<>();
    private volatile List<PartitionReader> readers = List.of();

    FetchMetrics(Metrics registry) {
        this.registry = registry;
        MetricGroup fetch = new MetricGroup(registry, MetricGroup.FETCH);
        total = new Consumed(fetch);
        fetch.gauge(
                "records-lag-max",
                "The largest lag of any partition",
                () -> known(
                        readers.stream().mapToLong(PartitionReader::lag).max().orElse(PartitionReader.UNKNOWN)));
        fetch.gauge(
                "records-lead-min",
                "The smallest lead of any partition",
                () -> known(readers.stream()
                        .mapToLong(PartitionReader::lead)
                        .filter(lead -> lead >= 0)
                        .min()
                        .orElse(PartitionReader.UNKNOWN)));
        new MetricGroup(registry, MetricGroup.COORDINATOR)
                .gauge("assigned-partitions", "Partitions assigned now", () -> readers.size());
    }

    void consumed(String topic, int records, long bytes) {
        long now = System.currentTimeMillis();
        total.add(records, bytes, now);
        Consumed ofTopic = byTopic.get(topic);
        if (ofTopic != null) {
            ofTopic.add(records, bytes, now);
        }
    }

    /** Keeps metrics for these partitions and their topics, and no others. */
    void track(List<PartitionReader> assigned) {
        readers = assigned;
        Set<PartitionReader> kept = new HashSet<>(assigned);
        for (PartitionReader reader : List.copyOf(byReader.keySet())) {
            if (!kept.contains(reader)) {
                Objects.requireNonNull(byReader.remove(reader)).forEach(registry::removeMetric);
            }
        }
        assigned.forEach(reader -> byReader.computeIfAbsent(reader, this::register));

        Set<String> topics =
                assigned.stream().map(reader -> reader.partition().topic()).collect(Collectors.toSet());
        topics.forEach(topic -> byTopic.computeIfAbsent(
                topic, key -> new Consumed(new MetricGroup(registry, MetricGroup.FETCH, Map.of("topic", topic)))));
        // An eager rebalance passes through an empty assignment, which must not restart the totals.
        for (String topic : List.copyOf(byTopic.keySet())) {
            if (!topics.isEmpty() && !topics.contains(topic)) {
                Consumed gone = Objects.requireNonNull(byTopic.remove(topic));
                registry.removeSensor(gone.records().name());
                registry.removeSensor(gone.bytes().name());
            }
        }
    }

    private List<MetricName> register(PartitionReader reader) {
        Map<String, String> tags = new LinkedHashMap<>();
        tags.put("topic", reader.partition().topic());
        tags.put("partition", Integer.toString(reader.partition().partition()));
        MetricGroup group = new MetricGroup(registry, MetricGroup.FETCH, tags);
        return List.of(
                group.gauge(
                        "records-lag", "Offsets from the position to the end of the log", () -> known(reader.lag())),
                group.gauge(
                        "records-lead",
                        "Offsets from the start of the log to the position",
                        () -> known(reader.lead())));
    }

    private static double known(long value) {
        return value == PartitionReader.UNKNOWN ? Double.NaN : (double) value;
    }
}
