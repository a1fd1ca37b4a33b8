package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import io.penstock.autoconfigure.ListenerProperties;
import io.penstock.container.ListenerConfigurationException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.unit.DataSize;

/**
 * One setting of {@link ListenerProperties}, other than the map of Kafka's keys.
 *
 * @param name as in YAML: {@code retry.max-attempts}
 * @param beanPath as in Java: {@code retry.maxAttempts}
 */
record Setting(String name, String beanPath, TypeDescriptor type) {

    static final List<Setting> ALL = declaredIn(ListenerProperties.class, "").toList();

    private static Stream<Setting> declaredIn(Class<?> holder, String prefix) {
        return Arrays.stream(holder.getDeclaredFields())
                .filter(field -> !field.isSynthetic() && field.getType() != Map.class)
                .flatMap(field -> of(field, prefix + field.getName()));
    }

    private static Stream<Setting> of(Field field, String path) {
        if (field.getType().getEnclosingClass() == ListenerProperties.class) {
            return declaredIn(field.getType(), path + ".");
        }
        return Stream.of(new Setting(DataObjectPropertyName.toDashedForm(path), path, new TypeDescriptor(field)));
    }

    static Optional<Setting> named(String name) {
        String wanted = Names.uniform(name);
        return ALL.stream()
                .filter(setting -> Names.uniform(setting.name).equals(wanted))
                .findFirst();
    }

    void write(ListenerProperties properties, String text, String key) {
        boolean noLimit = name.equals("rate-limit") && text.equalsIgnoreCase("none");
        try {
            Object value = ApplicationConversionService.getSharedInstance().convert(noLimit ? "0" : text, type);
            new BeanWrapperImpl(properties).setPropertyValue(beanPath, value);
        } catch (ConversionException e) {
            throw new ListenerConfigurationException(key + " cannot be '" + text + "'.", "Give " + expected() + ".", e);
        }
    }

    /** The value as it would be written in YAML, or null if there is none. */
    @Nullable
    Object read(ListenerProperties properties) {
        Object value = new BeanWrapperImpl(properties).getPropertyValue(beanPath);
        if (value instanceof Enum<?> constant) {
            return spelling(constant);
        }
        if (value instanceof Duration time) {
            return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
        }
        if (value instanceof DataSize size) {
            return DataSize.ofMegabytes(size.toMegabytes()).equals(size) ? size.toMegabytes() + "MB" : size.toString();
        }
        return value;
    }

    private String expected() {
        Class<?> raw = type.getType();
        if (raw.isEnum()) {
            return Arrays.stream(requireNonNull(raw.getEnumConstants()))
                    .map(constant -> spelling((Enum<?>) constant))
                    .collect(Collectors.joining(", ", "one of ", ""));
        }
        return Map.<Class<?>, String>of(
                        int.class, "a whole number",
                        double.class, "a number, such as 2 or 0.5",
                        boolean.class, "true or false",
                        Duration.class, "a duration, such as 250ms, 30s or 5m",
                        DataSize.class, "a size, such as 512KB or 64MB")
                .getOrDefault(raw, "text");
    }

    private static String spelling(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
