package io.penstock.internal.client;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MeasurableStat;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.metrics.stats.Avg;
import org.apache.kafka.common.metrics.stats.Max;
import org.apache.kafka.common.metrics.stats.Meter;
import org.apache.kafka.common.utils.Time;

/** Registers metrics under one of KafkaConsumer's group names, with fixed tags. */
record MetricGroup(Metrics registry, String group, Map<String, String> tags) {

    static final String CONSUMER = "consumer-metrics";
    static final String COORDINATOR = "consumer-coordinator-metrics";
    static final String FETCH = "consumer-fetch-manager-metrics";

    MetricGroup(Metrics registry, String group) {
        this(registry, group, Map.of());
    }

    /** A registry with the reporters and tags that the settings ask for. */
    static Metrics newRegistry(ConsumerConfig config) {
        String clientId = config.getString(ConsumerConfig.CLIENT_ID_CONFIG);
        MetricConfig settings = new MetricConfig()
                .tags(Map.of("client-id", clientId))
                .samples(config.getInt(ConsumerConfig.METRICS_NUM_SAMPLES_CONFIG))
                .timeWindow(config.getLong(ConsumerConfig.METRICS_SAMPLE_WINDOW_MS_CONFIG), TimeUnit.MILLISECONDS)
                .recordLevel(
                        Sensor.RecordingLevel.forName(config.getString(ConsumerConfig.METRICS_RECORDING_LEVEL_CONFIG)));
        return new Metrics(
                settings,
                CommonClientConfigs.metricsReporters(clientId, config),
                Time.SYSTEM,
                new KafkaMetricsContext(
                        "kafka.consumer", config.originalsWithPrefix(CommonClientConfigs.METRICS_CONTEXT_PREFIX)));
    }

    MetricName name(String name, String description) {
        return registry.metricName(name, group, description, tags);
    }

    MetricName gauge(String name, String description, DoubleSupplier value) {
        MetricName metric = name(name, description);
        registry.addMetric(metric, (Measurable) (config, now) -> value.getAsDouble());
        return metric;
    }

    Sensor sensor(String name) {
        return registry.sensor(group + "." + name + tags);
    }

    Sensor stat(String name, String description, MeasurableStat stat) {
        Sensor sensor = sensor(name);
        sensor.add(name(name, description), stat);
        return sensor;
    }

    Sensor averageAndMax(String name, String description) {
        Sensor sensor = stat(name + "-avg", description + ", on average", new Avg());
        sensor.add(name(name + "-max", description + ", at most"), new Max());
        return sensor;
    }

    Sensor rateAndTotal(String name, String description) {
        Sensor sensor = sensor(name);
        sensor.add(new Meter(name(name + "-rate", description + " per second"), name(name + "-total", description)));
        return sensor;
    }
}
