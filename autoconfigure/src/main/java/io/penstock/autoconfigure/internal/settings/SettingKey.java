package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import io.penstock.container.ListenerDefinition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * One key under {@code penstock}, as somebody spelt it. Boot's binder tells a dot from a dash, which an environment
 * variable cannot do, so here a name is matched by its letters and digits, wherever its elements happen to end.
 *
 * @param place the whole key and where it stands, for messages
 * @param elements the parts of its name that are still to be matched, without a list's index
 * @param text its value, with placeholders unresolved
 * @param listItem whether its name ends in an index
 * @param source the property source or the listener's definition that holds it
 */
record SettingKey(String place, List<String> elements, String text, boolean listItem, Object source) {

    static final String ROOT = "penstock";
    static final String LISTENERS = "listeners";
    static final String KAFKA_KEYS = "properties";
    static final String PRODUCER_KEYS = "producer";

    /**
     * The keys of every property source, the source that wins first.
     *
     * @param askFor names to look up in sources that cannot list theirs
     */
    static List<SettingKey> allIn(Environment environment, Collection<String> askFor) {
        ConfigurationPropertyName root = ConfigurationPropertyName.of(ROOT);
        List<SettingKey> all = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            Stream<ConfigurationPropertyName> names = source instanceof IterableConfigurationPropertySource listable
                    ? listable.stream().filter(root::isAncestorOf).distinct().sorted()
                    : askFor.stream().map(root::append);
            names.flatMap(name -> Stream.ofNullable(source.getConfigurationProperty(name)))
                    .forEach(property -> all.add(of(property, source)));
        }
        return all;
    }

    static List<SettingKey> allIn(ListenerDefinition definition) {
        return definition.settings().entrySet().stream()
                .map(setting -> new SettingKey(
                        setting.getKey(),
                        List.of(setting.getKey().split("\\.")),
                        setting.getValue(),
                        false,
                        definition))
                .toList();
    }

    private static SettingKey of(ConfigurationProperty property, ConfigurationPropertySource source) {
        ConfigurationPropertyName name = property.getName();
        int count = name.getNumberOfElements();
        boolean listItem = name.isNumericIndex(count - 1);
        Object value = requireNonNull(property.getValue());
        if (value instanceof Collection<?> items) {
            value = StringUtils.collectionToCommaDelimitedString(items);
        }
        return new SettingKey(
                property.getOrigin() == null ? name.toString() : name + " (" + property.getOrigin() + ")",
                IntStream.range(1, listItem ? count - 1 : count)
                        .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                        .toList(),
                // The value is passed as text, because the binder would round a YAML number such as 1.5 to fit an int.
                value instanceof Class<?> type ? type.getName() : value.toString(),
                listItem,
                source);
    }

    String name() {
        return String.join(".", elements);
    }

    boolean isEnvironmentVariable() {
        return source instanceof ConfigurationPropertySource properties
                && properties.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    }

    boolean startsWith(String element) {
        return !elements.isEmpty() && RelaxedNames.uniform(elements.get(0)).equals(element);
    }

    SettingKey skip(int count) {
        return new SettingKey(place, elements.subList(count, elements.size()), text, listItem, source);
    }

    SettingKey withText(String other) {
        return new SettingKey(place, elements, other, listItem, source);
    }

    /** The rest of the name, if its first elements spell this id. */
    Optional<SettingKey> below(String id) {
        String wanted = RelaxedNames.uniform(id);
        for (int count = 1; count <= elements.size(); count++) {
            if (RelaxedNames.uniform(String.join("", elements.subList(0, count)))
                    .equals(wanted)) {
                return Optional.of(skip(count));
            }
        }
        return Optional.empty();
    }

    Optional<SettingDescription> setting() {
        return SettingDescription.named(name());
    }

    /** For a key under {@code properties}: Kafka's spelling of it, or the writer's if Kafka has no such key. */
    Optional<String> kafkaKey() {
        if (!startsWith(KAFKA_KEYS) || elements.size() < 2) {
            return Optional.empty();
        }
        String name = skip(1).name();
        return Optional.of(
                RelaxedNames.sameAs(name, ConsumerConfig.configNames()).orElse(name));
    }

    /** The same for a key under {@code producer}, where Boot's names for a producer's settings work too. */
    Optional<String> producerKey() {
        if (!startsWith(PRODUCER_KEYS) || elements.size() < 2) {
            return Optional.empty();
        }
        String name = skip(skip(1).startsWith(KAFKA_KEYS) && elements.size() > 2 ? 2 : 1)
                .name();
        return Optional.of(
                RelaxedNames.uniform(name).equals("transactionidprefix")
                        ? ProducerConfig.TRANSACTIONAL_ID_CONFIG
                        : RelaxedNames.sameAs(name, ProducerConfig.configNames())
                                .orElse(name));
    }

    boolean isKnown() {
        return setting().isPresent() || kafkaKey().isPresent() || producerKey().isPresent() || isEmptySection();
    }

    /** YAML gives a heading whose lines are all commented out an empty value. */
    private boolean isEmptySection() {
        return text.isBlank()
                && (elements.isEmpty()
                        || startsWith(KAFKA_KEYS)
                        || startsWith(PRODUCER_KEYS)
                        || SettingDescription.ALL.stream()
                                .map(setting ->
                                        RelaxedNames.uniform(setting.name().replaceFirst("\\..*", "")))
                                .anyMatch(RelaxedNames.uniform(name())::equals));
    }

    /** The text may be a secret. */
    @Override
    public String toString() {
        return place;
    }
}
