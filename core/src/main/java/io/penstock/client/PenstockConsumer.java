package io.penstock.client;

import io.penstock.internal.client.PollingConsumer;
import io.penstock.internal.client.ThreadGuard;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.PenstockThreads;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's {@link Consumer} on Penstock's engine, with the settings, defaults and exceptions of {@code KafkaConsumer}.
 * A thread of its own fetches ahead and keeps the group membership; deserializers, interceptors, assignors and
 * callbacks run on the thread that calls it.
 *
 * <p>Only one thread may use it at a time, and a second gets a {@link java.util.ConcurrentModificationException}. The
 * exceptions are {@link #wakeup()} and {@link #metrics()}.
 */
public final class PenstockConsumer<K, V> implements Consumer<K, V> {

    /** The most bytes that are fetched ahead of {@link #poll}; 64 MiB unless set. */
    public static final String MAX_BUFFERED_BYTES_CONFIG = PollingConsumer.MAX_BUFFERED_BYTES;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final ThreadGuard guard = new ThreadGuard();
    private final PollingConsumer<K, V> consumer;
    private final Duration apiTimeout;
    private final boolean hasGroup;

    public PenstockConsumer(Map<String, Object> configs) {
        this(configs, null, null);
    }

    public PenstockConsumer(Properties properties) {
        this(properties, null, null);
    }

    public PenstockConsumer(
            Properties properties,
            @Nullable Deserializer<K> keyDeserializer,
            @Nullable Deserializer<V> valueDeserializer) {
        this(Utils.propsToMap(properties), keyDeserializer, valueDeserializer);
    }

    /** A deserializer passed here replaces the configured one. It is closed with the consumer, but not configured. */
    public PenstockConsumer(
            Map<String, Object> configs,
            @Nullable Deserializer<K> keyDeserializer,
            @Nullable Deserializer<V> valueDeserializer) {
        PenstockThreads threads = PenstockThreads.forCaller();
        ConsumerConfig config = threads.callHere(() -> new ConsumerConfig(
                ConsumerConfig.appendDeserializerToConfig(configs, keyDeserializer, valueDeserializer)));
        apiTimeout = Duration.ofMillis(config.getInt(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG));
        hasGroup = config.getString(ConsumerConfig.GROUP_ID_CONFIG) != null;
        consumer = threads.callHere(() -> PollingConsumer.start(config, keyDeserializer, valueDeserializer));
    }

    @Override
    public Set<TopicPartition> assignment() {
        return guard.call(consumer::assignment);
    }

    @Override
    public Set<String> subscription() {
        return guard.call(consumer::subscription);
    }

    @Override
    public void subscribe(Collection<String> topics) {
        join(() -> Subscription.topics(topics), null);
    }

    @Override
    public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
        join(() -> Subscription.topics(topics), required(listener, "RebalanceListener"));
    }

    @Override
    public void subscribe(Pattern pattern) {
        join(() -> Subscription.matching(pattern), null);
    }

    @Override
    public void subscribe(Pattern pattern, ConsumerRebalanceListener listener) {
        join(() -> Subscription.matching(pattern), required(listener, "RebalanceListener"));
    }

    @Override
    public void subscribe(SubscriptionPattern pattern) {
        join(() -> matchedByBroker(pattern), null);
    }

    @Override
    public void subscribe(SubscriptionPattern pattern, ConsumerRebalanceListener listener) {
        join(() -> matchedByBroker(pattern), required(listener, "RebalanceListener"));
    }

    @Override
    public void assign(Collection<TopicPartition> partitions) {
        guard.run(() -> consumer.subscribe(Subscription.manual(partitions), null));
    }

    @Override
    public void unsubscribe() {
        guard.run(() -> consumer.subscribe(Subscription.NONE, null));
    }

    @Override
    public ConsumerRecords<K, V> poll(Duration timeout) {
        return guard.call(() -> consumer.poll(timeout));
    }

    @Override
    public void commitSync() {
        commitSync(apiTimeout);
    }

    @Override
    public void commitSync(Duration timeout) {
        guard.run(() -> inGroup().commitSync(consumer.consumed(), timeout));
    }

    @Override
    public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        commitSync(offsets, apiTimeout);
    }

    @Override
    public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
        guard.run(() -> inGroup().commitSync(offsets, timeout));
    }

    @Override
    public void commitAsync() {
        commitAsync(null);
    }

    @Override
    public void commitAsync(@Nullable OffsetCommitCallback callback) {
        guard.run(() -> inGroup().commitAsync(consumer.consumed(), callback));
    }

    @Override
    public void commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
        guard.run(() -> inGroup().commitAsync(offsets, callback));
    }

    @Override
    public void seek(TopicPartition partition, long offset) {
        if (offset < 0) {
            throw new IllegalArgumentException("seek offset must not be a negative number");
        }
        seek(partition, new OffsetAndMetadata(offset));
    }

    @Override
    public void seek(TopicPartition partition, OffsetAndMetadata offset) {
        Position position = new Position(offset.offset(), offset.leaderEpoch().orElse(Position.NO_EPOCH));
        guard.run(() -> consumer.seek(partition, position));
    }

    @Override
    public void seekToBeginning(Collection<TopicPartition> partitions) {
        guard.run(() -> consumer.seekToTime(required(partitions, "Partitions collection"), Engine.EARLIEST));
    }

    @Override
    public void seekToEnd(Collection<TopicPartition> partitions) {
        guard.run(() -> consumer.seekToTime(required(partitions, "Partitions collection"), Engine.LATEST));
    }

    @Override
    public long position(TopicPartition partition) {
        return position(partition, apiTimeout);
    }

    @Override
    public long position(TopicPartition partition, Duration timeout) {
        return guard.call(() -> consumer.position(partition, timeout));
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions) {
        return committed(partitions, apiTimeout);
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions, Duration timeout) {
        return guard.call(() -> inGroup().lookups().committed(partitions, timeout));
    }

    @Override
    public List<PartitionInfo> partitionsFor(String topic) {
        return partitionsFor(topic, apiTimeout);
    }

    @Override
    public List<PartitionInfo> partitionsFor(String topic, Duration timeout) {
        return guard.call(() -> consumer.lookups().partitionsFor(topic, timeout));
    }

    @Override
    public Map<String, List<PartitionInfo>> listTopics() {
        return listTopics(apiTimeout);
    }

    @Override
    public Map<String, List<PartitionInfo>> listTopics(Duration timeout) {
        return guard.call(() -> consumer.lookups().listTopics(timeout));
    }

    @Override
    public Set<TopicPartition> paused() {
        return guard.call(consumer::paused);
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        guard.run(() -> consumer.setPaused(partitions, true));
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        guard.run(() -> consumer.setPaused(partitions, false));
    }

    @Override
    public Map<TopicPartition, OffsetAndTimestamp> offsetsForTimes(Map<TopicPartition, Long> timestamps) {
        return offsetsForTimes(timestamps, apiTimeout);
    }

    @Override
    public Map<TopicPartition, OffsetAndTimestamp> offsetsForTimes(
            Map<TopicPartition, Long> timestamps, Duration timeout) {
        return guard.call(() -> consumer.lookups().offsetsForTimes(timestamps, timeout));
    }

    @Override
    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
        return beginningOffsets(partitions, apiTimeout);
    }

    @Override
    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions, Duration timeout) {
        return guard.call(() -> consumer.lookups().beginningOffsets(partitions, timeout));
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return endOffsets(partitions, apiTimeout);
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions, Duration timeout) {
        return guard.call(() -> consumer.lookups().endOffsets(partitions, timeout));
    }

    @Override
    public OptionalLong currentLag(TopicPartition partition) {
        return guard.call(() -> consumer.lookups().currentLag(partition, apiTimeout));
    }

    @Override
    public ConsumerGroupMetadata groupMetadata() {
        return guard.call(() -> inGroup().groupMetadata());
    }

    @Override
    public void enforceRebalance() {
        enforceRebalance(null);
    }

    @Override
    public void enforceRebalance(@Nullable String reason) {
        guard.run(() -> {
            if (!hasGroup) {
                throw new IllegalStateException("Tried to force a rebalance but consumer does not have a group.");
            }
            consumer.requestRebalance(reason == null || reason.isEmpty() ? "the application asked for it" : reason);
        });
    }

    @Override
    public Map<MetricName, ? extends Metric> metrics() {
        return consumer.metrics();
    }

    /** Always throws {@link IllegalStateException}: no metrics are pushed to brokers. */
    @Override
    public Uuid clientInstanceId(Duration timeout) {
        throw new IllegalStateException("Telemetry is not enabled: PenstockConsumer pushes no metrics to brokers");
    }

    /** Does nothing: no metrics are pushed to brokers. */
    @Override
    public void registerMetricForSubscription(KafkaMetric metric) {}

    /** Does nothing: no metrics are pushed to brokers. */
    @Override
    public void unregisterMetricFromSubscription(KafkaMetric metric) {}

    @Override
    public void wakeup() {
        consumer.wakeup();
    }

    @Override
    public void close() {
        close(CloseOptions.timeout(CLOSE_TIMEOUT));
    }

    /**
     * Closes within the timeout.
     *
     * @deprecated as in {@link Consumer}; use {@link #close(CloseOptions)}
     */
    @Deprecated
    @Override
    @SuppressWarnings("InlineMeSuggester")
    public void close(Duration timeout) {
        close(CloseOptions.timeout(timeout));
    }

    @Override
    public void close(CloseOptions options) {
        Duration timeout = options.timeout().orElse(CLOSE_TIMEOUT);
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("The timeout cannot be negative.");
        }
        guard.close(() -> consumer.close(timeout, options.groupMembershipOperation()));
    }

    private void join(Supplier<Subscription> subscription, @Nullable ConsumerRebalanceListener listener) {
        guard.run(() -> inGroup().subscribe(subscription.get(), listener));
    }

    private PollingConsumer<K, V> inGroup() {
        if (!hasGroup) {
            throw new InvalidGroupIdException(
                    "To use the group management or offset commit APIs, you must provide a valid group.id in the consumer configuration.");
        }
        return consumer;
    }

    private static Subscription matchedByBroker(@Nullable SubscriptionPattern pattern) {
        String regex = required(pattern, "Topic pattern to subscribe to").pattern();
        if (regex.isEmpty()) {
            throw new IllegalArgumentException("Topic pattern to subscribe to cannot be empty");
        }
        return new Subscription.BrokerMatching(regex);
    }

    private static <T> T required(@Nullable T argument, String name) {
        if (argument == null) {
            throw new IllegalArgumentException(name + " cannot be null");
        }
        return argument;
    }
}
