package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.NoOpEngineListener;
import io.penstock.internal.engine.ThreadedEngine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Looks topics up before a producer hears of them. Kafka's producer always lets the broker create a missing topic, often
 * with one replica, whereas an engine obeys {@code allow.auto.create.topics}. Guarded by its own monitor. It has no
 * connection while nobody asks.
 */
final class OutputTopics {

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** The records of one burst share a look-up. */
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Lookup<T>(CompletableFuture<T> answer, long askedAt) {}

    private final DispatchSettings settings;
    private final IdleTimer idle;
    private final Map<String, Lookup<Integer>> partitionCounts = new HashMap<>();
    private final Map<String, Lookup<Map<String, String>>> topicSettings = new HashMap<>();
    private DeathWatch watch = new DeathWatch();
    private @Nullable Engine engine;

    private boolean closed;

    OutputTopics(DispatchSettings settings, ScheduledExecutorService timer) {
        this.settings = settings;
        idle = new IdleTimer(timer, IDLE_NANOS, this::underMonitor, this::disconnect);
    }

    /** Completes on an engine's thread, and fails if the topic does not exist. */
    synchronized CompletableFuture<Integer> partitionCount(String topic) {
        return share(
                partitionCounts,
                topic,
                asked -> asked.describeTopics(Set.of(topic), TIMEOUT).thenApply(found -> count(found.get(topic))));
    }

    /** As {@link #partitionCount}. The topic's settings are left out if they cannot be read. */
    synchronized CompletableFuture<TopicFacts> facts(String topic) {
        CompletableFuture<Map<String, String>> found = share(
                topicSettings,
                topic,
                asked -> partitionCount(topic)
                        .thenCompose(exists -> asked.topicSettings(topic, TopicFacts.SETTINGS, TIMEOUT)));
        return partitionCount(topic).thenCombine(found, TopicFacts::of);
    }

    private <T> CompletableFuture<T> share(
            Map<String, Lookup<T>> lookups, String topic, Function<Engine, CompletableFuture<T>> question) {
        long now = System.nanoTime();
        lookups.values().removeIf(lookup -> lookup.answer().isDone() && now - lookup.askedAt() > FRESH_NANOS);
        Lookup<T> lookup = lookups.get(topic);
        if (lookup == null) {
            lookup = new Lookup<>(
                    CompletableFuture.completedFuture(question).thenCompose(ask -> ask.apply(engine())), now);
            lookups.put(topic, lookup);
        }
        return lookup.answer();
    }

    private static int count(@Nullable List<PartitionInfo> partitions) {
        if (partitions == null) {
            throw new UnknownTopicOrPartitionException("The topic does not exist");
        }
        return partitions.size();
    }

    private Engine engine() {
        if (closed) {
            throw new KafkaException("The listener has stopped");
        }
        if (engine == null || watch.hasDied) {
            watch = new DeathWatch();
            engine = ThreadedEngine.start(
                    new EngineConfig(ProducerSettings.lookUps(settings), EngineConfig.Caller.DISPATCHING, () -> 0),
                    watch);
        }
        idle.used();
        return engine;
    }

    private synchronized void underMonitor(Runnable task) {
        task.run();
    }

    synchronized void close() {
        closed = true;
        disconnect();
    }

    private void disconnect() {
        if (engine != null) {
            engine.close(Duration.ZERO, GroupMembershipOperation.DEFAULT);
            engine = null;
        }
    }

    /** The engine owns no partition, and its errors fail the look-ups, so only its death is news. */
    private static final class DeathWatch extends NoOpEngineListener {

        private volatile boolean hasDied;

        @Override
        public void onDeath(Throwable cause) {
            hasDied = true;
        }
    }
}
