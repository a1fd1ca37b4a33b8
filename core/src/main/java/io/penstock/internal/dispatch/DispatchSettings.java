package io.penstock.internal.dispatch;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import io.penstock.listener.Ordering;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.jspecify.annotations.Nullable;

/**
 * How to run one listener. Values are checked here, and a refusal names the setting as it is spelt in YAML.
 *
 * @param properties Kafka's client keys, with {@code bootstrap.servers} and security; the listener's own defaults are
 *     added later. The dead-letter producer takes the keys that concern the connection
 * @param deadLetterTopic null for the record's topic with {@code -dlt} appended
 * @param output where results go, and how they and dead letters are written
 * @param rateLimit records a second, or 0 for no limit
 * @param workerThreads makes the pool's threads, for instance virtual ones; null for platform threads
 * @param shutdownWait how long a stop waits for running calls before it interrupts them
 * @param idleEventInterval how long without records before an idle event, or null for no such events
 */
public record DispatchSettings(
        String id,
        String groupId,
        Subscription subscription,
        Map<String, Object> properties,
        Dispatch dispatch,
        int consumers,
        int workers,
        Ordering ordering,
        long maxBufferedBytes,
        Duration commitInterval,
        Duration stallTimeout,
        OnFailure onFailure,
        Retry retry,
        Breaker breaker,
        @Nullable String deadLetterTopic,
        Output output,
        int batchMaxSize,
        Duration batchMaxWait,
        double rateLimit,
        @Nullable ThreadFactory workerThreads,
        Duration shutdownWait,
        @Nullable Duration idleEventInterval) {

    public static final int MAX_WORKERS = 100_000;
    private static final long MIN_BYTES_PER_CONSUMER = 64 * 1024;

    public DispatchSettings {
        properties = Collections.unmodifiableMap(new HashMap<>(properties));
        require(!groupId.isBlank(), "group-id", "not be blank", groupId);
        require(consumers >= 1 && consumers <= 1000, "consumers", "be from 1 to 1000", consumers);
        checkWorkers(workers);
        require(
                maxBufferedBytes >= MIN_BYTES_PER_CONSUMER * consumers,
                "max-buffered-bytes",
                "be at least 64KB for each consumer",
                maxBufferedBytes);
        requireTime("commit-interval", commitInterval, 0);
        requireTime("stall-timeout", stallTimeout, 1);
        requireUnreadTopic("dead-letter.topic", deadLetterTopic, subscription);
        requireUnreadTopic("send-to", output.sendTo(), subscription);
        if (output.transactional()) {
            checkExactlyOnce(subscription, properties, output);
        }
        require(batchMaxSize >= 1, "batch.max-size", "be at least 1", batchMaxSize);
        requireTime("batch.max-wait", batchMaxWait, 0);
        checkRateLimit(rateLimit);
        requireTime("The shutdown wait", shutdownWait, 0);
        if (idleEventInterval != null) {
            requireTime("idle-event-interval", idleEventInterval, 1);
        }
    }

    private static void requireUnreadTopic(String setting, @Nullable String topic, Subscription subscription) {
        if (topic != null) {
            require(isTopicName(topic), setting, "be a topic name: letters, digits, '.', '_' and '-'", topic);
            require(!reads(subscription, topic), setting, "not be a topic that the listener reads", topic);
        }
    }

    public static boolean isTopicName(String name) {
        return name.matches("[a-zA-Z0-9._-]{1,249}") && !name.equals(".") && !name.equals("..");
    }

    private static void checkExactlyOnce(Subscription subscription, Map<String, Object> properties, Output output) {
        Object servers = output.producerProperties().get(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG);
        require(
                servers == null || servers.equals(properties.get(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG)),
                "producer.bootstrap.servers",
                "be left out under exactly-once: kafka, since a transaction cannot span clusters",
                servers);
        if (subscription instanceof Subscription.Manual) {
            throw new IllegalArgumentException(
                    "exactly-once: kafka needs the group to assign the partitions, since only"
                            + " the group can fence a second reader. Name topics in place of partitions");
        }
        Object isolation = properties.getOrDefault(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        require(
                isolation.toString().trim().equalsIgnoreCase("read_committed"),
                "isolation.level",
                "be read_committed under exactly-once: kafka, or aborted records would have results",
                isolation);
    }

    /**
     * What a listener writes to Kafka.
     *
     * @param sendTo the topic for results that name none
     * @param transactional whether results, dead letters and offsets are committed together
     * @param producerProperties Kafka's producer keys, which win over those taken from the consumer's. A {@code
     *     transactional.id} is the prefix of the ids
     */
    public record Output(@Nullable String sendTo, boolean transactional, Map<String, Object> producerProperties) {

        public static final Output DEFAULT = new Output(null, false, Map.of());

        public Output {
            producerProperties = Map.copyOf(producerProperties);
            Object acks = producerProperties.getOrDefault(ProducerConfig.ACKS_CONFIG, "all");
            require(
                    Set.of("all", "-1").contains(acks.toString().trim().toLowerCase(Locale.ROOT)),
                    "producer.acks",
                    "be all, or a result could be lost after its record is committed",
                    acks);
            Object idempotence = producerProperties.getOrDefault(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
            require(
                    !transactional
                            || Boolean.parseBoolean(idempotence.toString().trim()),
                    "producer.enable.idempotence",
                    "be true under exactly-once: kafka",
                    idempotence);
            require(
                    transactional || !producerProperties.containsKey(ProducerConfig.TRANSACTIONAL_ID_CONFIG),
                    "producer.transactional.id",
                    "come with exactly-once: kafka",
                    producerProperties.get(ProducerConfig.TRANSACTIONAL_ID_CONFIG));
        }

        /** Leaves out the properties, because they may hold secrets. */
        @Override
        public String toString() {
            return "Output[sendTo=" + sendTo + ", transactional=" + transactional + "]";
        }
    }

    /** The settings under {@code retry}. */
    public record Retry(
            int maxAttempts,
            Duration initialDelay,
            double multiplier,
            Duration maxDelay,
            List<Class<? extends Throwable>> neverOn) {

        public static final Retry DEFAULT = new Retry(3, Duration.ofMillis(100), 2, Duration.ofSeconds(30), List.of());

        public Retry {
            require(maxAttempts >= 1, "retry.max-attempts", "be at least 1", maxAttempts);
            requireTime("retry.initial-delay", initialDelay, 0);
            require(multiplier >= 1, "retry.multiplier", "be at least 1", multiplier);
            requireTime("retry.max-delay", maxDelay, 0);
            neverOn = List.copyOf(neverOn);
        }
    }

    /**
     * The settings under {@code circuit-breaker}.
     *
     * @param threshold how many records in a row must use up their attempts to open it
     * @param giveUpInterval while it is open, at most one record is given up in this time
     * @param outageOn further exceptions, with their subclasses and as causes too, which mean that a dependency is
     *     unreachable or overloaded, so that their records are kept and never given up
     */
    public record Breaker(
            boolean enabled, int threshold, Duration giveUpInterval, List<Class<? extends Throwable>> outageOn) {

        public static final Breaker DEFAULT = new Breaker(true, 5, Duration.ofMinutes(1), List.of());

        public Breaker {
            require(threshold >= 1, "circuit-breaker.threshold", "be at least 1", threshold);
            requireTime("circuit-breaker.give-up-interval", giveUpInterval, 1);
            outageOn = List.copyOf(outageOn);
        }
    }

    /** "orders.*" also matches "orders-dlt", which only a pattern that spells it out is taken to mean. */
    public Subscription subscriptionWithoutDeadLetters() {
        return subscriptionWithoutDeadLetters(false);
    }

    /** The argument says whether something other than {@code on-failure} writes dead letters. */
    public Subscription subscriptionWithoutDeadLetters(boolean hasFailurePolicy) {
        if (subscription instanceof Subscription.Matching matching
                && (onFailure == OnFailure.DEAD_LETTER || hasFailurePolicy)
                && deadLetterTopic == null
                && !matching.pattern().pattern().contains("dlt")) {
            Pattern pattern = matching.pattern();
            return Subscription.matching(Pattern.compile("(?!.*-dlt$)(?:" + pattern.pattern() + ")", pattern.flags()));
        }
        return subscription;
    }

    public boolean reads(String topic) {
        return reads(subscriptionWithoutDeadLetters(), topic);
    }

    public static boolean reads(Subscription subscription, String topic) {
        if (subscription instanceof Subscription.Matching matching) {
            return matching.pattern().matcher(topic).matches();
        }
        if (subscription instanceof Subscription.Manual manual) {
            return manual.partitions().stream()
                    .anyMatch(partition -> partition.topic().equals(topic));
        }
        return subscription instanceof Subscription.Topics topics
                && topics.names().contains(topic);
    }

    public static void checkWorkers(int workers) {
        require(workers >= 1 && workers <= MAX_WORKERS, "workers", "be from 1 to " + MAX_WORKERS, workers);
    }

    public static void checkRateLimit(double rate) {
        require(rate >= 0 && Double.isFinite(rate), "rate-limit", "be records a second, or 0 for no limit", rate);
    }

    /** The upper bound keeps sums of nanoseconds from overflowing. */
    private static void requireTime(String setting, Duration value, long leastMillis) {
        require(
                value.compareTo(Duration.ofMillis(leastMillis)) >= 0 && value.compareTo(Duration.ofDays(3650)) <= 0,
                setting,
                "be from " + leastMillis + "ms to 3650d",
                value);
    }

    private static void require(boolean holds, String setting, String rule, @Nullable Object value) {
        if (!holds) {
            throw new IllegalArgumentException(setting + " must " + rule + ", but is '" + value + "'");
        }
    }

    /** Leaves out the properties, because they may hold secrets. */
    @Override
    public String toString() {
        return "DispatchSettings[" + id + "]";
    }

    public static Builder builder(String id, String groupId, Subscription subscription) {
        return new Builder(id, groupId, subscription);
    }

    /** Starts from the documented defaults. */
    public static final class Builder {

        private final String id;
        private final String groupId;
        private final Subscription subscription;
        private final Map<String, Object> properties = new HashMap<>();
        private Dispatch dispatch = Dispatch.THREAD_PER_CONSUMER;
        private int consumers = 1;
        private int workers = 16;
        private Ordering ordering = Ordering.KEY;
        private long maxBufferedBytes = 64L << 20;
        private Duration commitInterval = Duration.ofMillis(100);
        private Duration stallTimeout = Duration.ofSeconds(60);
        private OnFailure onFailure = OnFailure.RETRY;
        private Retry retry = Retry.DEFAULT;
        private Breaker breaker = Breaker.DEFAULT;
        private @Nullable String deadLetterTopic;
        private Output output = Output.DEFAULT;
        private int batchMaxSize = 500;
        private Duration batchMaxWait = Duration.ZERO;
        private double rateLimit;
        private @Nullable ThreadFactory workerThreads;
        private Duration shutdownWait = Duration.ofSeconds(25);
        private @Nullable Duration idleEventInterval;

        private Builder(String id, String groupId, Subscription subscription) {
            this.id = id;
            this.groupId = groupId;
            this.subscription = subscription;
        }

        /** Adds to the properties given so far. */
        public Builder properties(Map<String, ?> more) {
            properties.putAll(more);
            return this;
        }

        public Builder dispatch(Dispatch value) {
            dispatch = value;
            return this;
        }

        public Builder consumers(int value) {
            consumers = value;
            return this;
        }

        public Builder workers(int value) {
            workers = value;
            return this;
        }

        public Builder ordering(Ordering value) {
            ordering = value;
            return this;
        }

        public Builder maxBufferedBytes(long value) {
            maxBufferedBytes = value;
            return this;
        }

        public Builder commitInterval(Duration value) {
            commitInterval = value;
            return this;
        }

        public Builder stallTimeout(Duration value) {
            stallTimeout = value;
            return this;
        }

        public Builder onFailure(OnFailure value) {
            onFailure = value;
            return this;
        }

        public Builder retry(Retry value) {
            retry = value;
            return this;
        }

        public Builder breaker(Breaker value) {
            breaker = value;
            return this;
        }

        public Builder deadLetterTopic(@Nullable String value) {
            deadLetterTopic = value;
            return this;
        }

        public Builder output(Output value) {
            output = value;
            return this;
        }

        public Builder batchMaxSize(int value) {
            batchMaxSize = value;
            return this;
        }

        public Builder batchMaxWait(Duration value) {
            batchMaxWait = value;
            return this;
        }

        public Builder rateLimit(double value) {
            rateLimit = value;
            return this;
        }

        public Builder workerThreads(@Nullable ThreadFactory value) {
            workerThreads = value;
            return this;
        }

        public Builder shutdownWait(Duration value) {
            shutdownWait = value;
            return this;
        }

        public Builder idleEventInterval(@Nullable Duration value) {
            idleEventInterval = value;
            return this;
        }

        public DispatchSettings build() {
            return new DispatchSettings(
                    id,
                    groupId,
                    subscription,
                    properties,
                    dispatch,
                    consumers,
                    workers,
                    ordering,
                    maxBufferedBytes,
                    commitInterval,
                    stallTimeout,
                    onFailure,
                    retry,
                    breaker,
                    deadLetterTopic,
                    output,
                    batchMaxSize,
                    batchMaxWait,
                    rateLimit,
                    workerThreads,
                    shutdownWait,
                    idleEventInterval);
        }
    }
}
