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
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Looks dead-letter topics up before a producer hears of them. Kafka's producer always lets the broker create a missing
 * topic, often with one replica, whereas an engine obeys {@code allow.auto.create.topics}. Owned by the sender's thread.
 */
final class DeadLetterTopics {

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** The letters of one burst share a look-up. */
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Lookup(CompletableFuture<Integer> partitionCount, long askedAt) {}

    private final DispatchSettings settings;
    private final Map<String, Lookup> lookups = new HashMap<>();
    private DeathWatch watch = new DeathWatch();
    private @Nullable Engine engine;

    DeadLetterTopics(DispatchSettings settings) {
        this.settings = settings;
    }

    /** Completes on an engine's thread, and fails if the topic does not exist. */
    CompletableFuture<Integer> partitionCount(String topic) {
        long now = System.nanoTime();
        Lookup lookup = lookups.get(topic);
        if (lookup == null || (lookup.partitionCount().isDone() && now - lookup.askedAt() > FRESH_NANOS)) {
            lookup = new Lookup(
                    CompletableFuture.completedFuture(Set.of(topic))
                            .thenCompose(names -> engine().describeTopics(names, TIMEOUT))
                            .thenApply(found -> count(found.get(topic))),
                    now);
            lookups.put(topic, lookup);
        }
        return lookup.partitionCount();
    }

    private static int count(@Nullable List<PartitionInfo> partitions) {
        if (partitions == null) {
            throw new UnknownTopicOrPartitionException("The topic does not exist");
        }
        return partitions.size();
    }

    private Engine engine() {
        if (engine == null || watch.hasDied) {
            Map<String, Object> properties = new HashMap<>(settings.properties());
            properties.remove(ConsumerConfig.GROUP_ID_CONFIG);
            properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
            properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
            properties.put(ConsumerConfig.CLIENT_ID_CONFIG, ProducerSettings.clientId(settings));
            properties.putIfAbsent(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
            watch = new DeathWatch();
            engine =
                    ThreadedEngine.start(new EngineConfig(properties, EngineConfig.Caller.DISPATCHING, () -> 0), watch);
        }
        return engine;
    }

    /** The next look-up connects again. */
    void disconnect() {
        lookups.clear();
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
