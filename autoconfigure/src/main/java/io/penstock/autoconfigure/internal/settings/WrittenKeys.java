package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/** Collects the keys under a prefix from every property source, the source that wins first. */
final class WrittenKeys {

    private WrittenKeys() {}

    /** @param askFor names to look up in sources that cannot list theirs */
    static List<Written> under(String prefix, Environment environment, Collection<String> askFor) {
        ConfigurationPropertyName root = ConfigurationPropertyName.of(prefix);
        List<Written> all = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            Stream<ConfigurationPropertyName> names = source instanceof IterableConfigurationPropertySource listable
                    ? listable.stream().filter(root::isAncestorOf).distinct().sorted()
                    : askFor.stream().map(root::append);
            Map<List<String>, Written> found = new LinkedHashMap<>();
            for (ConfigurationPropertyName name : names.toList()) {
                ConfigurationProperty property = source.getConfigurationProperty(name);
                if (property != null) {
                    Written written = written(property, name, root.getNumberOfElements(), source);
                    found.merge(written.elements(), written, WrittenKeys::joinItems);
                }
            }
            all.addAll(found.values());
        }
        return all;
    }

    private static Written written(
            ConfigurationProperty property,
            ConfigurationPropertyName name,
            int start,
            ConfigurationPropertySource source) {
        int count = name.getNumberOfElements();
        List<String> elements = IntStream.range(start, name.isNumericIndex(count - 1) ? count - 1 : count)
                .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                .toList();
        Object value = requireNonNull(property.getValue());
        String text;
        if (value instanceof Collection<?> items) {
            text = StringUtils.collectionToCommaDelimitedString(items);
        } else {
            text = value instanceof Class<?> type ? type.getName() : value.toString();
        }
        return new Written(
                property.getOrigin() == null ? name.toString() : name + " (" + property.getOrigin() + ")",
                elements,
                text,
                source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource);
    }

    private static Written joinItems(Written first, Written next) {
        return new Written(
                first.key(), first.elements(), first.text() + "," + next.text(), first.environmentVariable());
    }
}
