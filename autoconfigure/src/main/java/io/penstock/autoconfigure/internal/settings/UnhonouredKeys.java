package io.penstock.autoconfigure.internal.settings;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Says which of the Kafka keys that a listener was given have no effect on it. */
final class UnhonouredKeys {

    private static final String COMMITS = "records are committed once finished; see commit-interval";
    private static final String METERS = "meters go to Micrometer";
    private static final String RETRIES = "a listener retries without end";
    private static final String OWN_MAPPER =
            "JSON is read with the application's mapper, unless a deserializer of yours takes this key";
    private static final String NO_COUNTERPART = "it has no counterpart";

    private static final Map<String, String> IGNORED = Map.ofEntries(
            Map.entry("enable.auto.commit", COMMITS),
            Map.entry("auto.commit.interval.ms", COMMITS),
            Map.entry("max.poll.records", "use batch.max-size"),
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

    private UnhonouredKeys() {}

    static boolean isIgnored(String key) {
        return IGNORED.containsKey(key);
    }

    /** One phrase for each such key, which never shows its value. */
    static List<String> describe(ClientKeys keys, @Nullable ClassLoader classes) {
        return keys.names().stream()
                .flatMap(key ->
                        reason(key, keys, classes)
                                .map(why -> key + " from " + keys.source(key) + " (" + why + ")")
                                .stream())
                .toList();
    }

    private static Optional<String> reason(String key, ClientKeys keys, @Nullable ClassLoader classes) {
        if (key.startsWith("spring.json.")) {
            boolean isRead = keys.names().stream()
                    .filter(name -> name.endsWith(".deserializer") || name.endsWith(".delegate.class"))
                    .flatMap(name -> keys.text(name).stream())
                    .anyMatch(type -> type.contains("Json") && ClassUtils.isPresent(type.strip(), classes));
            return isRead ? Optional.empty() : Optional.of(OWN_MAPPER);
        }
        if (isIgnored(key)) {
            boolean asItIs = key.startsWith("enable.")
                    && keys.text(key).orElse("").strip().equalsIgnoreCase("false");
            return asItIs ? Optional.empty() : Optional.ofNullable(IGNORED.get(key));
        }
        boolean understood = ConsumerConfig.configNames().contains(key)
                || key.equals(BundleSslEngineFactory.BUNDLE)
                || key.startsWith("config.providers.")
                || key.startsWith("spring.deserializer.");
        if (understood) {
            return Optional.empty();
        }
        return Optional.of(Names.nearMiss(key, ConsumerConfig.configNames())
                .map(nearest -> "did you mean " + nearest + "?")
                .orElse("not a consumer key, so only deserializers and plug-ins see it"));
    }
}
