package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.ThreadedEngine;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.PenstockThreads;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Puts a consumer's parts together, and runs its poll loop and its closing. Owned by the caller's thread. */
public final class PollingConsumer<K, V> {

    /** The key for the most that may be fetched ahead of the application. */
    public static final String MAX_BUFFERED_BYTES = "penstock.max.buffered.bytes";

    private static final ConfigDef OWN_SETTINGS = new ConfigDef()
            .define(
                    MAX_BUFFERED_BYTES,
                    ConfigDef.Type.LONG,
                    64L << 20,
                    ConfigDef.Range.atLeast(64 << 10),
                    ConfigDef.Importance.LOW,
                    "");

    /** How much longer than its own deadline the engine's thread is waited for. */
    private static final Duration CLOSE_GRACE = Duration.ofSeconds(1);

    private final WakeableWait waiter = new WakeableWait();
    private final EngineInbox inbox = new EngineInbox(waiter);
    private final CloseStack resources;
    private final Metrics registry;
    private final CallMetrics metrics;
    private final ConsumerPlugins<K, V> plugins;
    private final Engine engine;
    private final AssignedPartitions assignment;
    private final ConsumerCommits commits;
    private final ConsumerSubscription subscriber;
    private final RecordCollector<K, V> collector;
    private final BrokerLookups lookups;
    private final long signOfLifeNanos;
    private final Duration requestTimeout;
    private boolean closing;

    private PollingConsumer(
            ConsumerConfig config,
            @Nullable Deserializer<K> keys,
            @Nullable Deserializer<V> values,
            CloseStack resources) {
        this.resources = resources;
        registry = resources.add(MetricGroup.newRegistry(config));
        metrics = new CallMetrics(registry);
        FetchMetrics fetchMetrics = new FetchMetrics(registry);
        plugins = new ConsumerPlugins<>(config, keys, values, registry, resources);
        Engine started = ThreadedEngine.start(engineConfig(config), inbox, registry);
        engine = started;
        resources.add(() -> started.close(Duration.ZERO, GroupMembershipOperation.REMAIN_IN_GROUP));
        EngineMetrics.register(registry, engine);
        assignment = new AssignedPartitions(engine, inbox, fetchMetrics);
        commits = new ConsumerCommits(engine, inbox, waiter, assignment, plugins, config);
        subscriber = new ConsumerSubscription(engine, inbox, assignment, commits, metrics);
        collector = resources.add(new RecordCollector<>(assignment, plugins.recordFactory(), fetchMetrics, config));
        lookups = new BrokerLookups(engine, waiter, assignment, metrics);
        signOfLifeNanos = TimeUnit.MILLISECONDS.toNanos(config.getInt(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG)) / 4;
        requestTimeout = Duration.ofMillis(config.getInt(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG));
    }

    /** If this fails, whatever it had opened is closed. */
    public static <K, V> PollingConsumer<K, V> start(
            ConsumerConfig config, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
        CloseStack resources = new CloseStack();
        try {
            return new PollingConsumer<>(config, keys, values, resources);
        } catch (RuntimeException | Error e) {
            resources.closeAll();
            throw new KafkaException("Failed to construct kafka consumer", e);
        }
    }

    private static EngineConfig engineConfig(ConsumerConfig config) {
        // The client id may be a generated one, and the engine must not generate another.
        Map<String, Object> properties = new HashMap<>(config.originals());
        properties.put(ConsumerConfig.CLIENT_ID_CONFIG, config.getString(ConsumerConfig.CLIENT_ID_CONFIG));
        // Kafka's default of 64 KiB turns the operating system's tuning off, and caps the rate on any real network.
        properties.putIfAbsent(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);
        long budget =
                (Long) Objects.requireNonNull(OWN_SETTINGS.parse(properties).get(MAX_BUFFERED_BYTES));
        return new EngineConfig(properties, EngineConfig.Caller.POLLING, () -> budget);
    }

    public ConsumerRecords<K, V> poll(Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        if (!subscriber.isActive()) {
            throw new IllegalStateException("Consumer is not subscribed to any topics or assigned any partitions");
        }
        metrics.pollStarted();
        try {
            while (true) {
                catchUp();
                // Nothing may throw from here to the return, or records behind the position would be lost.
                ConsumerRecords<K, V> records = collector.collect();
                if (records != null) {
                    return plugins.onConsume(records);
                }
                long left = deadline.remainingNanos();
                if (left == 0 || !subscriber.isActive()) {
                    return ConsumerRecords.empty();
                }
                waiter.sleep(Math.min(left, Math.min(signOfLifeNanos, commits.nanosUntilAutoCommit())));
            }
        } finally {
            metrics.pollEnded();
        }
    }

    private void catchUp() {
        waiter.throwIfAborted();
        engine.polled();
        commits.runCallbacks();
        subscriber.handleRebalance();
        subscriber.flush();
        commits.autoCommitIfDue();
        plugins.announceCluster(engine);
        inbox.dropErrors(assignment::isUntimely);
        inbox.throwError(error -> true);
    }

    public long position(TopicPartition partition, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        PartitionReader reader = assignment.find(partition);
        if (reader == null) {
            throw new IllegalStateException(
                    "You can only check the position for partitions assigned to this consumer.");
        }
        while (!reader.hasPosition()) {
            if (inbox.hasLoss() && reader.offset() != PartitionReader.UNKNOWN) {
                // The partition will get no new position, and the application counts as its owner until the next poll,
                // so the last one is returned.
                break;
            }
            subscriber.flush();
            waiter.throwIfAborted();
            inbox.dropErrors(assignment::isUntimely);
            inbox.throwError(error -> !(error instanceof OffsetOutOfRangeException));
            if (deadline.hasPassed()) {
                throw TimeoutTexts.position(timeout, partition);
            }
            waiter.sleep(deadline.remainingNanos());
        }
        return reader.offset();
    }

    public void subscribe(Subscription subscription, @Nullable ConsumerRebalanceListener listener) {
        subscriber.subscribe(subscription, listener);
    }

    public Set<String> subscription() {
        return subscriber.topics();
    }

    public Set<TopicPartition> assignment() {
        return Collections.unmodifiableSet(assignment.partitions());
    }

    public void seek(TopicPartition partition, Position position) {
        assignment.seek(partition, position);
    }

    /** An empty collection stands for all assigned partitions. */
    public void seekToTime(Collection<TopicPartition> partitions, long timestamp) {
        (partitions.isEmpty() ? assignment.partitions() : partitions)
                .forEach(partition -> assignment.seekToTime(partition, timestamp));
    }

    public void setPaused(Collection<TopicPartition> partitions, boolean paused) {
        partitions.forEach(partition -> assignment.require(partition).setPaused(paused));
    }

    public Set<TopicPartition> paused() {
        return Collections.unmodifiableSet(assignment.readers().stream()
                .filter(PartitionReader::isPaused)
                .map(PartitionReader::partition)
                .collect(Collectors.toSet()));
    }

    public Map<TopicPartition, OffsetAndMetadata> consumed() {
        return assignment.consumed();
    }

    public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
        long start = System.nanoTime();
        try {
            commits.commitSync(offsets, timeout);
        } finally {
            metrics.committedSync(start);
        }
    }

    public void commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
        commits.commitAsync(offsets, callback);
    }

    public BrokerLookups lookups() {
        return lookups;
    }

    public ConsumerGroupMetadata groupMetadata() {
        return subscriber.member();
    }

    public void requestRebalance(String reason) {
        engine.requestRebalance(reason);
    }

    /** Any thread may call it. */
    public Map<MetricName, ? extends Metric> metrics() {
        return Collections.unmodifiableMap(registry.metrics());
    }

    /** Any thread may call it. */
    public void wakeup() {
        waiter.wakeup();
    }

    public void close(Duration timeout, GroupMembershipOperation membership) {
        if (closing) {
            // A callback that the first close has run is closing the consumer again.
            return;
        }
        closing = true;
        Deadline deadline = Deadline.after(timeout.compareTo(requestTimeout) < 0 ? timeout : requestTimeout);
        waiter.ignoreWakeups();
        engine.expectClose();
        resources.attempt(commits::autoCommitNow);
        resources.attempt(() -> commits.awaitPending(Deadline.after(Engine.timeForCommits(deadline.remaining()))));
        resources.attempt(subscriber::release);
        resources.attempt(() -> {
            Duration left = deadline.remaining();
            waiter.await(
                    PenstockThreads.forCaller()
                            .completeAfter(left.plus(CLOSE_GRACE), engine.close(left, membership), null),
                    commits::helpPending);
        });
        resources.attempt(commits::runCallbacks);
        Throwable failure = resources.closeAll();
        if (failure instanceof InterruptException interrupt) {
            throw interrupt;
        }
        if (failure != null) {
            throw new KafkaException("Failed to close kafka consumer", failure);
        }
    }
}
