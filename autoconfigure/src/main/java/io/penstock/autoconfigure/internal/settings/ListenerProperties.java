package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.listener.ExactlyOnce;
import io.penstock.listener.OnFailure;
import io.penstock.listener.Ordering;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.util.unit.DataSize;

/**
 * The one description of a listener's settings: their names, types and {@link SettingRules}. Each may stand under {@code
 * penstock}, or under {@code penstock.listeners.<id>}. The defaults of the dispatcher's settings are the dispatcher's own.
 */
public class ListenerProperties {

    private static final DispatchSettings DEFAULTS =
            DispatchSettings.builder("any", "any", Subscription.NONE).build();

    /** Brokers to connect to first, each as host:port. */
    @SettingRules(kafkaKey = ClientKeys.SERVERS)
    private List<String> bootstrapServers = List.of();

    /** Consumer group. */
    @SettingRules(kafkaKey = ClientKeys.GROUP)
    private @Nullable String groupId;

    /** Which threads call the listener. */
    private Dispatch dispatch = DEFAULTS.dispatch();

    /** Group members in this process, in either dispatch model. */
    @SettingRules(needs = SettingRequirement.PARTITION_FOR_EACH_CONSUMER)
    private int consumers = DEFAULTS.consumers();

    /** Records, or batches, that run at once in the pool. */
    @SettingRules(needs = SettingRequirement.POOL)
    private int workers = DEFAULTS.workers();

    /** Which records the pool runs one after another. */
    @SettingRules(needs = SettingRequirement.POOL)
    private Ordering ordering = DEFAULTS.ordering();

    /** Most that the listener holds: being received, decompressed, queued and waiting to retry. */
    private DataSize maxBufferedBytes = DataSize.ofBytes(DEFAULTS.maxBufferedBytes());

    /** Time between commits, which are sent only when something has moved. */
    private Duration commitInterval = DEFAULTS.commitInterval();

    /** Time from a record's first attempt after which it counts as stalled. */
    private Duration stallTimeout = DEFAULTS.stallTimeout();

    /** What becomes of a record whose listener fails. */
    @SettingRules(needs = SettingRequirement.NO_POLICY_BEAN)
    private OnFailure onFailure = DEFAULTS.onFailure();

    /** Most records a second. No limit when 0 or "none". */
    @SettingRules(defaultWord = SettingRules.NONE, unit = "records a second")
    private double rateLimit = DEFAULTS.rateLimit();

    /** Whether the listener starts with the application. */
    private boolean autoStartup = true;

    /** Whether each attempt is a Micrometer observation. */
    @SettingRules(needs = SettingRequirement.OBSERVER)
    private boolean observationEnabled;

    /** Time without records after which an idle event is published. None by default. */
    @SettingRules(defaultWord = SettingRules.NONE)
    private @Nullable Duration idleEventInterval = DEFAULTS.idleEventInterval();

    /** Kafka Deserializer for keys: a bean's name or a class name. */
    @SettingRules(
            needs = SettingRequirement.KEY_IS_READ,
            kafkaKey = "key.deserializer",
            defaultWord = SettingRules.NONE)
    private @Nullable String keyDeserializer;

    /** Kafka Deserializer for values: a bean's name or a class name. */
    @SettingRules(
            needs = SettingRequirement.VALUE_IS_READ,
            kafkaKey = "value.deserializer",
            defaultWord = SettingRules.NONE)
    private @Nullable String valueDeserializer;

    /** Topic for what the listener returns. By default, the annotation's sendTo. */
    @SettingRules(needs = SettingRequirement.VALUES_ARE_RETURNED, defaultWord = SettingRules.NONE)
    private @Nullable String sendTo;

    /** Kafka Serializer for the keys of returned ProducerRecords: a bean's name or a class name. */
    @SettingRules(
            needs = SettingRequirement.RECORDS_ARE_RETURNED,
            producerKey = "key.serializer",
            defaultWord = SettingRules.NONE)
    private @Nullable String keySerializer;

    /** Kafka Serializer for the values of results: a bean's name or a class name. */
    @SettingRules(needs = SettingRequirement.RESULTS, producerKey = "value.serializer", defaultWord = SettingRules.NONE)
    private @Nullable String valueSerializer;

    /** Where the listener's effects happen exactly once. With "kafka", results and offsets commit in one transaction. */
    @SettingRules(defaultWord = SettingRules.NONE)
    private Set<ExactlyOnce> exactlyOnce = Set.of();

    /** Names of spring-kafka beans that the listener may do without, although that changes results. */
    @SettingRules(defaultWord = SettingRules.NONE)
    private List<String> ignoreSpringKafkaBeans = List.of();

    /** Kafka's consumer keys, and keys for deserializers. */
    private final Map<String, String> properties = new LinkedHashMap<>();

    /** Kafka's producer keys, for results and dead letters, and keys for serializers. */
    private final Map<String, String> producer = new LinkedHashMap<>();

    /** Attempts, and the waits between them. */
    @NestedConfigurationProperty
    private final Retry retry = new Retry();

    /** Keeps an outage from being taken for bad records. */
    @NestedConfigurationProperty
    private final CircuitBreaker circuitBreaker = new CircuitBreaker();

    /** Where failed records go. */
    @NestedConfigurationProperty
    private final DeadLetter deadLetter = new DeadLetter();

    /** For listeners that take a list. */
    @NestedConfigurationProperty
    private final Batch batch = new Batch();

    /** TLS to the brokers. */
    @NestedConfigurationProperty
    private final Ssl ssl = new Ssl();

    public List<String> getBootstrapServers() {
        return bootstrapServers;
    }

    public void setBootstrapServers(List<String> bootstrapServers) {
        this.bootstrapServers = bootstrapServers;
    }

    public @Nullable String getGroupId() {
        return groupId;
    }

    public void setGroupId(@Nullable String groupId) {
        this.groupId = groupId;
    }

    public Dispatch getDispatch() {
        return dispatch;
    }

    public void setDispatch(Dispatch dispatch) {
        this.dispatch = dispatch;
    }

    public int getConsumers() {
        return consumers;
    }

    public void setConsumers(int consumers) {
        this.consumers = consumers;
    }

    public int getWorkers() {
        return workers;
    }

    public void setWorkers(int workers) {
        this.workers = workers;
    }

    public Ordering getOrdering() {
        return ordering;
    }

    public void setOrdering(Ordering ordering) {
        this.ordering = ordering;
    }

    public DataSize getMaxBufferedBytes() {
        return maxBufferedBytes;
    }

    public void setMaxBufferedBytes(DataSize maxBufferedBytes) {
        this.maxBufferedBytes = maxBufferedBytes;
    }

    public Duration getCommitInterval() {
        return commitInterval;
    }

    public void setCommitInterval(Duration commitInterval) {
        this.commitInterval = commitInterval;
    }

    public Duration getStallTimeout() {
        return stallTimeout;
    }

    public void setStallTimeout(Duration stallTimeout) {
        this.stallTimeout = stallTimeout;
    }

    public OnFailure getOnFailure() {
        return onFailure;
    }

    public void setOnFailure(OnFailure onFailure) {
        this.onFailure = onFailure;
    }

    public double getRateLimit() {
        return rateLimit;
    }

    public void setRateLimit(double rateLimit) {
        this.rateLimit = rateLimit;
    }

    public boolean isAutoStartup() {
        return autoStartup;
    }

    public void setAutoStartup(boolean autoStartup) {
        this.autoStartup = autoStartup;
    }

    public boolean isObservationEnabled() {
        return observationEnabled;
    }

    public void setObservationEnabled(boolean observationEnabled) {
        this.observationEnabled = observationEnabled;
    }

    public @Nullable Duration getIdleEventInterval() {
        return idleEventInterval;
    }

    public void setIdleEventInterval(@Nullable Duration idleEventInterval) {
        this.idleEventInterval = idleEventInterval;
    }

    public @Nullable String getKeyDeserializer() {
        return keyDeserializer;
    }

    public void setKeyDeserializer(@Nullable String keyDeserializer) {
        this.keyDeserializer = keyDeserializer;
    }

    public @Nullable String getValueDeserializer() {
        return valueDeserializer;
    }

    public void setValueDeserializer(@Nullable String valueDeserializer) {
        this.valueDeserializer = valueDeserializer;
    }

    public @Nullable String getSendTo() {
        return sendTo;
    }

    public void setSendTo(@Nullable String sendTo) {
        this.sendTo = sendTo;
    }

    public @Nullable String getKeySerializer() {
        return keySerializer;
    }

    public void setKeySerializer(@Nullable String keySerializer) {
        this.keySerializer = keySerializer;
    }

    public @Nullable String getValueSerializer() {
        return valueSerializer;
    }

    public void setValueSerializer(@Nullable String valueSerializer) {
        this.valueSerializer = valueSerializer;
    }

    public Set<ExactlyOnce> getExactlyOnce() {
        return exactlyOnce;
    }

    public void setExactlyOnce(Set<ExactlyOnce> exactlyOnce) {
        this.exactlyOnce = exactlyOnce;
    }

    public List<String> getIgnoreSpringKafkaBeans() {
        return ignoreSpringKafkaBeans;
    }

    public void setIgnoreSpringKafkaBeans(List<String> ignoreSpringKafkaBeans) {
        this.ignoreSpringKafkaBeans = ignoreSpringKafkaBeans;
    }

    public Map<String, String> getProperties() {
        return properties;
    }

    public Map<String, String> getProducer() {
        return producer;
    }

    public Retry getRetry() {
        return retry;
    }

    public CircuitBreaker getCircuitBreaker() {
        return circuitBreaker;
    }

    public DeadLetter getDeadLetter() {
        return deadLetter;
    }

    public Batch getBatch() {
        return batch;
    }

    public Ssl getSsl() {
        return ssl;
    }

    /** Attempts, and the waits between them. */
    public static class Retry {

        /** Attempts before dead-letter, skip or stop. */
        @SettingRules(needs = {SettingRequirement.NO_POLICY_BEAN, SettingRequirement.END_TO_RETRIES})
        private int maxAttempts = DEFAULTS.retry().maxAttempts();

        /** Wait before the second attempt. */
        @SettingRules(needs = SettingRequirement.NO_POLICY_BEAN)
        private Duration initialDelay = DEFAULTS.retry().initialDelay();

        /** Factor by which each further wait grows. */
        @SettingRules(needs = {SettingRequirement.NO_POLICY_BEAN, SettingRequirement.ROOM_FOR_WAITS_TO_GROW})
        private double multiplier = DEFAULTS.retry().multiplier();

        /** Longest wait between attempts. Unless it is set, never shorter than the initial delay. */
        @SettingRules(needs = SettingRequirement.NO_POLICY_BEAN)
        private Duration maxDelay = DEFAULTS.retry().maxDelay();

        /** Class names of exceptions that are not retried before dead-letter, skip or stop. */
        @SettingRules(defaultWord = SettingRules.NONE)
        private List<String> neverOn = List.of();

        public int getMaxAttempts() {
            return maxAttempts;
        }

        public void setMaxAttempts(int maxAttempts) {
            this.maxAttempts = maxAttempts;
        }

        public Duration getInitialDelay() {
            return initialDelay;
        }

        public void setInitialDelay(Duration initialDelay) {
            this.initialDelay = initialDelay;
        }

        public double getMultiplier() {
            return multiplier;
        }

        public void setMultiplier(double multiplier) {
            this.multiplier = multiplier;
        }

        public Duration getMaxDelay() {
            return maxDelay;
        }

        public void setMaxDelay(Duration maxDelay) {
            this.maxDelay = maxDelay;
        }

        public List<String> getNeverOn() {
            return neverOn;
        }

        public void setNeverOn(List<String> neverOn) {
            this.neverOn = neverOn;
        }
    }

    /** Keeps an outage from being taken for bad records. */
    public static class CircuitBreaker {

        /** Whether an outage slows calls down to probes, and suspends dead-letter and skip. */
        private boolean enabled = DEFAULTS.breaker().enabled();

        /** Records in a row that must use up their attempts to open the breaker. */
        @SettingRules(needs = SettingRequirement.BREAKER)
        private int threshold = DEFAULTS.breaker().threshold();

        /** While the breaker is open, at most one record is given up in this time. */
        @SettingRules(needs = {SettingRequirement.BREAKER, SettingRequirement.GIVING_UP})
        private Duration giveUpInterval = DEFAULTS.breaker().giveUpInterval();

        /** Class names of further exceptions which mean that a dependency is unreachable or overloaded. */
        @SettingRules(needs = SettingRequirement.BREAKER, defaultWord = SettingRules.NONE)
        private List<String> outageOn = List.of();

        public boolean isEnabled() {
            return enabled;
        }

        public void setEnabled(boolean enabled) {
            this.enabled = enabled;
        }

        public int getThreshold() {
            return threshold;
        }

        public void setThreshold(int threshold) {
            this.threshold = threshold;
        }

        public Duration getGiveUpInterval() {
            return giveUpInterval;
        }

        public void setGiveUpInterval(Duration giveUpInterval) {
            this.giveUpInterval = giveUpInterval;
        }

        public List<String> getOutageOn() {
            return outageOn;
        }

        public void setOutageOn(List<String> outageOn) {
            this.outageOn = outageOn;
        }
    }

    /** Where failed records go. */
    public static class DeadLetter {

        /** Topic for dead letters. By default, the record's topic with "-dlt" appended. */
        @SettingRules(needs = SettingRequirement.DEAD_LETTERS, defaultWord = "<topic>-dlt")
        private @Nullable String topic;

        public @Nullable String getTopic() {
            return topic;
        }

        public void setTopic(@Nullable String topic) {
            this.topic = topic;
        }
    }

    /** For listeners that take a list. */
    public static class Batch {

        /** Most records in one call. */
        @SettingRules(needs = SettingRequirement.BATCHES)
        private int maxSize = DEFAULTS.batchMaxSize();

        /** How long a batch that is not full waits for more records. */
        @SettingRules(needs = SettingRequirement.BATCHES)
        private Duration maxWait = DEFAULTS.batchMaxWait();

        public int getMaxSize() {
            return maxSize;
        }

        public void setMaxSize(int maxSize) {
            this.maxSize = maxSize;
        }

        public Duration getMaxWait() {
            return maxWait;
        }

        public void setMaxWait(Duration maxWait) {
            this.maxWait = maxWait;
        }
    }

    /** TLS to the brokers. */
    public static class Ssl {

        /** Name of the SSL bundle to connect with. */
        @SettingRules(kafkaKey = ClientKeys.BUNDLE, defaultWord = SettingRules.NONE)
        private @Nullable String bundle;

        public @Nullable String getBundle() {
            return bundle;
        }

        public void setBundle(@Nullable String bundle) {
            this.bundle = bundle;
        }
    }
}
