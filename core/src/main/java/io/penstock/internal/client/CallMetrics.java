package io.penstock.internal.client;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.metrics.stats.Avg;
import org.apache.kafka.common.metrics.stats.CumulativeSum;

/** How the application spends its time in and between calls. Written by the caller's thread. */
final class CallMetrics {

    private static final double NANOS_PER_MILLI = 1e6;

    private final Sensor betweenPolls;
    private final Sensor idleRatio;
    private final Sensor commitSync;
    private final Sensor committed;
    private final List<Sensor> callbacks;
    private volatile boolean polled;
    private volatile long lastPollStart;
    private long sinceLastPoll;

    CallMetrics(Metrics registry) {
        MetricGroup consumer = new MetricGroup(registry, MetricGroup.CONSUMER);
        betweenPolls = consumer.averageAndMax("time-between-poll", "Milliseconds between the starts of two polls");
        idleRatio = consumer.stat("poll-idle-ratio-avg", "The share of time spent inside poll", new Avg());
        commitSync = consumer.stat("commit-sync-time-ns-total", "Nanoseconds spent in commitSync", new CumulativeSum());
        committed = consumer.stat("committed-time-ns-total", "Nanoseconds spent in committed", new CumulativeSum());
        consumer.gauge(
                "last-poll-seconds-ago",
                "Seconds since the last poll began",
                () -> polled ? TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - lastPollStart) : -1);
        MetricGroup coordinator = new MetricGroup(registry, MetricGroup.COORDINATOR);
        callbacks = Stream.of(EngineInbox.Change.values())
                .map(change -> "partition-" + change.name().toLowerCase(Locale.ROOT) + "-latency")
                .map(name -> coordinator.averageAndMax(name, "Milliseconds in the rebalance listener"))
                .toList();
    }

    void pollStarted() {
        long now = System.nanoTime();
        sinceLastPoll = polled ? now - lastPollStart : 0;
        lastPollStart = now;
        polled = true;
        betweenPolls.record(sinceLastPoll / NANOS_PER_MILLI);
    }

    void pollEnded() {
        double inside = (double) Math.max(1, System.nanoTime() - lastPollStart);
        idleRatio.record(inside / (inside + sinceLastPoll));
    }

    void committedSync(long start) {
        commitSync.record((double) (System.nanoTime() - start));
    }

    void readCommitted(long start) {
        committed.record((double) (System.nanoTime() - start));
    }

    @SuppressWarnings("EnumOrdinal")
    void calledBack(EngineInbox.Change change, long start) {
        callbacks.get(change.ordinal()).record((System.nanoTime() - start) / NANOS_PER_MILLI);
    }
}
