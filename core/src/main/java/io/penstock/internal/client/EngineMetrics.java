package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.engine.EngineStatus.Activity;
import io.penstock.internal.support.RecentRate;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.metrics.Metrics;

/** Shows the engine's totals under KafkaConsumer's metric names. They cost nothing until they are read. */
final class EngineMetrics {

    private EngineMetrics() {}

    static void register(Metrics registry, Engine engine) {
        MetricGroup fetch = new MetricGroup(registry, MetricGroup.FETCH);
        Supplier<Activity> fetches = () -> engine.status().fetches();
        count(fetch, "fetch", "rate", TimeUnit.SECONDS, () ->
                (double) fetches.get().count());
        latency(fetch, "fetch", fetches);
        fetch.gauge("fetch-size-avg", "Bytes per fetch, on average", () -> {
            EngineStatus status = engine.status();
            return (double) status.fetchedBytes() / status.fetches().count();
        });

        MetricGroup group = new MetricGroup(registry, MetricGroup.COORDINATOR);
        Supplier<Activity> commits = () -> engine.status().commits();
        count(group, "commit", "rate", TimeUnit.SECONDS, () ->
                (double) commits.get().count());
        latency(group, "commit", commits);

        Supplier<Activity> rebalances = () -> engine.status().rebalances();
        count(group, "rebalance", "rate-per-hour", TimeUnit.HOURS, () ->
                (double) rebalances.get().count());
        count(group, "failed-rebalance", "rate-per-hour", TimeUnit.HOURS, () ->
                (double) rebalances.get().failures());
        latency(group, "rebalance", rebalances);
        group.gauge("rebalance-latency-total", "Milliseconds spent in rebalances", () ->
                (double) rebalances.get().totalMillis());
        age(group, "rebalance", rebalances);

        Supplier<Activity> heartbeats = () -> engine.status().heartbeats();
        count(group, "heartbeat", "rate", TimeUnit.SECONDS, () ->
                (double) heartbeats.get().count());
        group.gauge(
                "heartbeat-response-time-max",
                "Milliseconds for a heartbeat, at most",
                () -> heartbeats.get().recentMaxMillis());
        age(group, "heartbeat", heartbeats);
    }

    private static void count(MetricGroup group, String name, String rateSuffix, TimeUnit per, DoubleSupplier total) {
        group.gauge(name + "-total", "How many so far", total);
        Duration window = Duration.ofMillis(group.registry().config().timeWindowMs());
        RecentRate rate = new RecentRate(total, System.nanoTime(), window, window);
        group.gauge(
                name + "-" + rateSuffix,
                "How many of late",
                () -> rate.perSecond(System.nanoTime()) * (double) per.toSeconds(1));
    }

    private static void latency(MetricGroup group, String name, Supplier<Activity> activity) {
        group.gauge(
                name + "-latency-avg",
                "Milliseconds for one, on average",
                () -> activity.get().recentMeanMillis());
        group.gauge(
                name + "-latency-max",
                "Milliseconds for one, at most",
                () -> activity.get().recentMaxMillis());
    }

    private static void age(MetricGroup group, String name, Supplier<Activity> activity) {
        group.gauge("last-" + name + "-seconds-ago", "Seconds since the last one, or -1", () -> {
            long millis = activity.get().millisSinceLast();
            return millis < 0 ? -1 : (double) TimeUnit.MILLISECONDS.toSeconds(millis);
        });
    }
}
