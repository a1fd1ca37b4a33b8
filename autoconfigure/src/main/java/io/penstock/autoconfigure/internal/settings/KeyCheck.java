package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses misspelt keys, all in one message, and warns of settings that reach no listener. */
final class KeyCheck {

    private static final Logger LOG = LoggerFactory.getLogger(KeyCheck.class);

    /**
     * Names that users know from other libraries, in uniform form, with the settings that they mean. Spelling would not
     * find these.
     */
    private static final Map<String, String> HABITS = Map.of(
            "concurrency",
            "consumers",
            "threads",
            "workers",
            "group",
            "group-id",
            "servers",
            "bootstrap-servers",
            "brokers",
            "bootstrap-servers",
            "maxpollrecords",
            "batch.max-size",
            "retries",
            "retry.max-attempts",
            "transactional",
            "exactly-once",
            "enabled",
            "auto-startup");

    private final Collection<String> ids;
    private final Set<String> problems = new LinkedHashSet<>();
    private final Set<String> strangers = new LinkedHashSet<>();

    KeyCheck(Collection<String> ids) {
        this.ids = ids;
    }

    /** Checks keys that are named from below {@code penstock}. */
    void check(List<SettingKey> keys) {
        for (SettingKey key : keys) {
            if (key.startsWith(SettingKey.LISTENERS)) {
                checkListenerKey(key.skip(1));
            } else if (!key.isKnown()) {
                checkSharedKey(key);
            }
        }
        for (String id : strangers) {
            LOG.warn(
                    "The settings under penstock.listeners.{} apply to no listener, unless one is created later.{}",
                    OneLine.of(id),
                    RelaxedNames.nearest(id, ids)
                            .map(nearest -> " The nearest id is '" + nearest + "'.")
                            .orElse(""));
        }
        finish();
    }

    /** Checks keys that are named from below one listener's id. */
    void checkSettings(List<SettingKey> keys) {
        keys.stream().filter(key -> !key.isKnown()).forEach(key -> refuse(key, ""));
        keys.forEach(this::refuseIfProcessWide);
        finish();
    }

    private void checkSharedKey(SettingKey key) {
        boolean meansListeners = key.elements().size() > 2
                && RelaxedNames.nearMiss(key.elements().get(0), List.of(SettingKey.LISTENERS))
                        .isPresent();
        boolean meansListener =
                ids.stream().flatMap(id -> key.below(id).stream()).anyMatch(SettingKey::isKnown);
        if (meansListeners || meansListener) {
            report(
                    key,
                    "Did you mean penstock.listeners."
                            + key.skip(meansListeners ? 1 : 0).name() + "?");
        } else if (key.isEnvironmentVariable()
                && RelaxedNames.nearMiss(key.name(), candidates()).isEmpty()) {
            // Platforms set variables of their own, such as PENSTOCK_PORT for a Kubernetes service of that name.
            LOG.warn("{} is not a setting, and is ignored. {}", OneLine.of(key), suggestion(key, "penstock."));
        } else {
            refuse(key, "penstock.");
        }
    }

    private void checkListenerKey(SettingKey key) {
        if (key.elements().isEmpty()) {
            if (!key.text().isBlank()) {
                report(key, "Settings go under penstock.listeners.<id>.");
            }
            return;
        }
        String owner = null;
        SettingKey rest = key.skip(1);
        for (String id : ids) {
            Optional<SettingKey> below = key.below(id);
            if (below.isPresent()) {
                if (below.get().isKnown()) {
                    refuseIfProcessWide(below.get());
                    return;
                }
                owner = id;
                rest = below.get();
            }
        }
        if (owner == null) {
            Optional<String> stranger = IntStream.rangeClosed(1, key.elements().size())
                    .filter(count -> key.skip(count).isKnown())
                    .mapToObj(count -> String.join(".", key.elements().subList(0, count)))
                    .findFirst();
            if (stranger.isPresent()) {
                strangers.add(stranger.get());
                return;
            }
            if (key.isKnown()) {
                report(key, "It lacks a listener's id. For all listeners, write penstock." + key.name() + ".");
                return;
            }
        }
        refuse(
                rest,
                "penstock.listeners." + (owner != null ? owner : key.elements().get(0)) + ".");
    }

    private void refuseIfProcessWide(SettingKey key) {
        key.setting()
                .filter(SettingDescription::isProcessWide)
                .ifPresent(setting -> problems.add(OneLine.of(key
                        + " is a setting of the whole process, and not of one listener. Write penstock."
                        + setting.name()
                        + ".")));
    }

    private void refuse(SettingKey key, String prefix) {
        report(key, suggestion(key, prefix));
    }

    private void report(SettingKey key, String advice) {
        problems.add(OneLine.of(key + " is not a setting. " + advice));
    }

    private static String suggestion(SettingKey key, String prefix) {
        String name = RelaxedNames.uniform(key.name());
        if (Set.of("topic", "topics", "topicpattern", "partitions").contains(name)) {
            return "What to read is given in @ConsumerListener, which takes ${...} placeholders.";
        }
        Optional<String> section = key.elements().size() > 1
                ? RelaxedNames.nearMiss(key.elements().get(0), List.of(SettingKey.KAFKA_KEYS, SettingKey.PRODUCER_KEYS))
                : Optional.empty();
        if (section.isPresent()) {
            return "Did you mean " + prefix + section.get() + "." + key.skip(1).name() + "?";
        }
        List<String> candidates = candidates();
        String nearest = Optional.ofNullable(HABITS.get(name))
                .or(() -> RelaxedNames.nearMiss(name, candidates))
                .or(() -> RelaxedNames.nearMiss(name, ProducerConfig.configNames()))
                .or(() -> endingIn(name, candidates))
                .or(() -> RelaxedNames.nearest(name, candidates))
                .orElseThrow();
        String place = SettingDescription.named(nearest)
                .map(setting -> setting.isProcessWide() ? "penstock." : prefix)
                .orElse(prefix + (ConsumerConfig.configNames().contains(nearest) ? "properties." : "producer."));
        return "Did you mean " + place + nearest + "?";
    }

    /** Finds a setting that was written at the wrong depth, such as {@code max-attempts} or {@code consumer.group-id}. */
    private static Optional<String> endingIn(String name, List<String> candidates) {
        return candidates.stream()
                .filter(candidate -> RelaxedNames.uniform(candidate).endsWith(name)
                        || name.endsWith(RelaxedNames.uniform(candidate)))
                .findFirst();
    }

    private static List<String> candidates() {
        List<String> names = new ArrayList<>(
                SettingDescription.ALL.stream().map(SettingDescription::name).toList());
        ConsumerConfig.configNames().stream()
                .filter(name -> SettingDescription.named(name).isEmpty())
                .sorted()
                .forEach(names::add);
        return names;
    }

    private void finish() {
        if (!problems.isEmpty()) {
            throw new ListenerConfigurationException(
                    String.join("\n", problems),
                    problems.size() == 1 ? "Correct the key, or remove it." : "Correct these keys, or remove them.");
        }
    }
}
