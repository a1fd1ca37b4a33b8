package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.unit.DataSize;

/**
 * One setting, as Boot's binder sees it in {@link PenstockProperties}.
 *
 * @param name as in YAML: {@code retry.max-attempts}
 */
record SettingDescription(String name, Bindable<?> target) {

    /** Every setting, except the maps of Kafka's keys and of listeners. */
    static final List<SettingDescription> ALL = of(new PenstockProperties());

    static final List<SettingDescription> OF_A_LISTENER = of(new ListenerProperties());

    private static final SettingRules NO_RULES = AnnotationUtils.synthesizeAnnotation(SettingRules.class);

    /** The settings of this object, each with its present {@link #value}. */
    static List<SettingDescription> of(ListenerProperties properties) {
        List<SettingDescription> found = new ArrayList<>();
        // Since this source cannot list its keys, the binder has to try every name that it knows.
        ConfigurationPropertySource empty = name -> null;
        new Binder(empty).bind("", Bindable.ofInstance(properties), new BindHandler() {
            @Override
            public <T> @Nullable Bindable<T> onStart(
                    ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
                Class<?> type = target.getType().toClass();
                if (name.isEmpty() || type.getEnclosingClass() == ListenerProperties.class) {
                    return target;
                }
                if (type != Map.class) {
                    found.add(new SettingDescription(name.toString(), target));
                }
                return null;
            }
        });
        return List.copyOf(found);
    }

    /** Finds a setting whatever the case and the separators of its name. */
    static Optional<SettingDescription> named(String name) {
        String wanted = RelaxedNames.uniform(name);
        return ALL.stream()
                .filter(setting -> RelaxedNames.uniform(setting.name).equals(wanted))
                .findFirst();
    }

    SettingRules rules() {
        SettingRules rules = target.getAnnotation(SettingRules.class);
        return rules == null ? NO_RULES : rules;
    }

    boolean isProcessWide() {
        return OF_A_LISTENER.stream().noneMatch(setting -> setting.name.equals(name));
    }

    boolean takesList() {
        return Collection.class.isAssignableFrom(target.getType().toClass());
    }

    /** The setting's type, or that of its items. */
    private Class<?> itemType() {
        return (takesList() ? target.getType().getGeneric() : target.getType()).toClass();
    }

    /** The text as the binder takes it. A list of constants may stand in brackets, as it would in YAML. */
    String forBinder(String text) {
        return takesList() && itemType().isEnum()
                ? String.join(",", RelaxedNames.listed(text.replaceFirst("(?s)^\\[(.*)]$", "$1")))
                : text;
    }

    /** The value as it would be written in YAML, or null if there is none. */
    @Nullable
    Object value() {
        Object value = requireNonNull(target.getValue()).get();
        if (value instanceof Enum<?> constant) {
            return spelling(constant);
        }
        if (value instanceof Set<?> constants) {
            return constants.stream()
                    .map(constant -> spelling((Enum<?>) constant))
                    .toList();
        }
        if (value instanceof Duration time) {
            return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
        }
        return value instanceof DataSize size ? spelling(size) : value;
    }

    /** Says what kind of value the setting takes. */
    String expected() {
        Class<?> type = itemType();
        String orDefault = rules().defaultWord().isEmpty() ? "" : ", or " + rules().defaultWord();
        if (type.isEnum()) {
            return Arrays.stream(requireNonNull(type.getEnumConstants()))
                    .map(constant -> spelling((Enum<?>) constant))
                    .collect(Collectors.joining(", ", takesList() ? "" : "one of ", orDefault));
        }
        String kind = Map.<Class<?>, String>of(
                        int.class, "a whole number",
                        double.class, "a number, such as 2 or 0.5",
                        boolean.class, "true or false",
                        Duration.class, "a duration, such as 250ms, 30s or 5m",
                        DataSize.class, "a size, such as 512KB or 64MB")
                .getOrDefault(type, "one value");
        String counted = rules().unit().isEmpty() ? kind : rules().unit() + " as " + kind;
        return counted + orDefault;
    }

    /** Whether the binder would take a unit, as in {@code 5d}, for the suffix of a Java literal, and drop it. */
    boolean wouldDropUnitOf(String text) {
        return target.getType().toClass() == double.class && text.matches("(?is).*[df]");
    }

    private static String spelling(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static String spelling(DataSize size) {
        return DataSize.ofMegabytes(size.toMegabytes()).equals(size) ? size.toMegabytes() + "MB" : size.toString();
    }
}
