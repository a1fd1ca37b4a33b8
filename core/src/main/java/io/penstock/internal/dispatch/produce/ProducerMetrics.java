package io.penstock.internal.dispatch.produce;

import java.util.List;
import java.util.function.DoubleSupplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.Metric;

/** Reads what a Kafka producer tells only through its metrics. */
final class ProducerMetrics {

    private ProducerMetrics() {}

    /** The current sum of its counters of this name. */
    static DoubleSupplier total(Producer<?, ?> producer, String name) {
        List<? extends Metric> counters = producer.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals(name))
                .toList();
        return () -> counters.stream()
                .mapToDouble(counter -> ((Number) counter.metricValue()).doubleValue())
                .sum();
    }
}
