package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.subscription.Subscription;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * Says which of the Kafka keys that a listener was given have no effect on it. Only the thread that resolves the listener's
 * settings changes it.
 */
public final class UnhonouredKeys {

    /** The size of a batch where {@code batch.max-size} is not set, since it is that in other libraries. */
    static final String POLL_SIZE = "max.poll.records";

    private static final String COMMITS = "records are committed once finished; see commit-interval";
    private static final String METERS = "meters go to Micrometer";
    private static final String RETRIES = "a listener retries without end";
    private static final String NO_COUNTERPART = "it has no counterpart";

    private static final Map<String, String> IGNORED = Map.ofEntries(
            Map.entry("enable.auto.commit", COMMITS),
            Map.entry("auto.commit.interval.ms", COMMITS),
            Map.entry("interceptor.classes", "use a RecordInterceptor bean"),
            Map.entry("default.api.timeout.ms", RETRIES),
            Map.entry("bootstrap.resolve.timeout.ms", RETRIES),
            Map.entry("metadata.cluster.check.enable", NO_COUNTERPART),
            Map.entry("internal.throw.on.fetch.stable.offset.unsupported", NO_COUNTERPART),
            Map.entry("metric.reporters", METERS),
            Map.entry("metrics.num.samples", METERS),
            Map.entry("metrics.recording.level", METERS),
            Map.entry("metrics.sample.window.ms", METERS),
            Map.entry("enable.metrics.push", METERS),
            Map.entry("share.acknowledgement.mode", NO_COUNTERPART),
            Map.entry("share.acquire.mode", NO_COUNTERPART));

    /** The keys that only a member of a group uses. */
    private static final Set<String> MEMBERSHIP = Set.of(
            "group.instance.id",
            "group.protocol",
            "group.remote.assignor",
            "partition.assignment.strategy",
            "session.timeout.ms",
            "heartbeat.interval.ms");

    /** The producer's keys that apply to dead letters. */
    private static final Set<String> FOR_DEAD_LETTERS = Set.of("max.block.ms", "compression.type");

    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[A-Za-z_][\\w.-]*}");

    private final ClientKeys keys;
    private final Map<String, String> reasons = new TreeMap<>();

    UnhonouredKeys(ClientKeys keys, Subscription subscription, boolean batchSizeGiven) {
        this.keys = keys;
        for (String key : keys.names()) {
            neverUsed(key)
                    .or(() -> unusedHere(key, subscription))
                    .or(() -> unusedByProtocol(key))
                    .or(() -> keys.text(key).flatMap(UnhonouredKeys::unresolved))
                    .ifPresent(reason -> reasons.put(key, reason));
        }
        if (batchSizeGiven && keys.isGiven(POLL_SIZE)) {
            reasons.put(POLL_SIZE, "batch.max-size takes its place");
        }
    }

    static boolean isIgnored(String key) {
        return IGNORED.containsKey(key);
    }

    public void markHonoured(String key) {
        reasons.remove(key);
    }

    public void markUnhonoured(String key, String reason) {
        reasons.put(key, reason);
    }

    /** Names each such key with its source and the reason, and never shows a value. Empty if there is none. */
    String describe(ListenerTraits traits) {
        Map<String, String> all = new TreeMap<>(reasons);
        if (!traits.takesBatches() && keys.isGiven(POLL_SIZE)) {
            all.put(POLL_SIZE, "it only limits a batch, and the listener takes one record at a time");
        }
        return all.entrySet().stream()
                .map(key -> key.getKey() + " from " + keys.source(key.getKey()) + " (" + key.getValue() + ")")
                .collect(Collectors.joining("; "));
    }

    private Optional<String> neverUsed(String key) {
        if (isIgnored(key)) {
            String text = keys.text(key).orElse("").strip();
            boolean switchedOff = text.isEmpty() || (key.startsWith("enable.") && text.equalsIgnoreCase("false"));
            return switchedOff ? Optional.empty() : Optional.ofNullable(IGNORED.get(key));
        }
        if (ConsumerConfig.configNames().contains(key)
                || FOR_DEAD_LETTERS.contains(key)
                || key.equals(ClientKeys.BUNDLE)
                || key.startsWith(ClientKeys.PROVIDERS + ".")) {
            return Optional.empty();
        }
        return Optional.of(RelaxedNames.nearMiss(key, ConsumerConfig.configNames())
                .map(nearest -> "did you mean " + nearest + "?")
                .orElse("not a consumer key, so only deserializers and plug-ins see it"));
    }

    /** A shared key may be there for another listener, so only the listener's own are named. */
    private Optional<String> unusedHere(String key, Subscription subscription) {
        boolean own = keys.source(key).kind() == ClientLayer.Kind.OWN;
        return own && MEMBERSHIP.contains(key) && !subscription.needsGroup()
                ? Optional.of("a listener with partitions joins no group; give it topics")
                : Optional.empty();
    }

    /** A key beneath a protocol that was set for this listener or its test broker is there for another cluster. */
    private Optional<String> unusedByProtocol(String key) {
        ClientLayer.Kind kind = keys.source(key).kind();
        if (kind.compareTo(keys.source(ClientKeys.PROTOCOL).kind()) < 0) {
            return Optional.empty();
        }
        String protocol = "security.protocol is " + keys.protocol() + "; set it to ";
        if (key.startsWith("sasl.") && !keys.logsIn()) {
            return Optional.of(protocol + "SASL_SSL to log in");
        }
        if (key.startsWith("ssl.") && !keys.encrypts()) {
            return Optional.of(protocol + (keys.logsIn() ? "SASL_SSL" : "SSL") + " to encrypt");
        }
        boolean besideBundle = ClientKeys.isStore(key)
                && keys.isGiven(ClientKeys.BUNDLE)
                && kind == keys.source(ClientKeys.BUNDLE).kind();
        return besideBundle ? Optional.of("the SSL bundle takes its place") : Optional.empty();
    }

    /** The placeholder is not shown, since it may only be part of a password that looks like one. */
    static Optional<String> unresolved(String value) {
        return Optional.of(value)
                .filter(PLACEHOLDER.asPredicate())
                .map(text -> "it holds a ${...} placeholder that has no value, and is passed on as it is written");
    }
}
