package io.penstock.autoconfigure.internal.settings;

import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * One key under {@code penstock}, as somebody wrote it. Environment variables cannot tell a dash from a dot, so a name
 * is matched by its letters and digits, wherever its elements happen to end.
 *
 * @param key the whole key and where it stands, for messages
 * @param elements the parts of its name that are still to be matched, without a list's index
 * @param text its value, a list's items joined by commas, and placeholders unresolved
 */
record Written(String key, List<String> elements, String text, boolean environmentVariable) {

    private static final String KAFKA_KEYS = "properties";

    String name() {
        return String.join(".", elements);
    }

    boolean startsWith(String element) {
        return !elements.isEmpty() && Names.uniform(elements.get(0)).equals(element);
    }

    Written skip(int count) {
        return new Written(key, elements.subList(count, elements.size()), text, environmentVariable);
    }

    /** The rest of the name, if its first elements spell this id. */
    Optional<Written> below(String id) {
        String wanted = Names.uniform(id);
        for (int count = 1; count <= elements.size(); count++) {
            if (Names.uniform(String.join("", elements.subList(0, count))).equals(wanted)) {
                return Optional.of(skip(count));
            }
        }
        return Optional.empty();
    }

    Optional<Setting> setting() {
        return Setting.named(name());
    }

    /** For a key under {@code properties}: Kafka's spelling of it, or the writer's if Kafka has no such key. */
    Optional<String> kafkaKey() {
        if (!startsWith(KAFKA_KEYS) || elements.size() < 2) {
            return Optional.empty();
        }
        String name = skip(1).name();
        String wanted = Names.uniform(name);
        return Optional.of(ConsumerConfig.configNames().stream()
                .filter(known -> Names.uniform(known).equals(wanted))
                .findFirst()
                .orElse(name));
    }

    boolean isKnown() {
        return setting().isPresent() || kafkaKey().isPresent() || isEmptySection();
    }

    /** YAML gives a heading whose lines are all commented out an empty value. */
    private boolean isEmptySection() {
        return text.isBlank()
                && (elements.isEmpty()
                        || startsWith(KAFKA_KEYS)
                        || Setting.ALL.stream()
                                .map(setting -> Names.uniform(setting.name().replaceFirst("\\..*", "")))
                                .anyMatch(Names.uniform(name())::equals));
    }

    /** The text may be a secret. */
    @Override
    public String toString() {
        return key;
    }
}
