package io.penstock.autoconfigure.internal.container;

import io.penstock.container.ListenerConfigurationException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.BeanExpressionContext;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.expression.StandardBeanExpressionResolver;

/** Resolves the placeholders and expressions in one bean's annotations. */
final class AttributeValues {

    /** Names the listener's own bean in an expression, as in spring-kafka. */
    private static final String OWN_BEAN = "__listener";

    private static final Pattern LONE_PLACEHOLDER = Pattern.compile("\\$\\{([^:${}]+)(:[^}]*)?}");

    private final ConfigurableApplicationContext context;
    private final BeanExpressionContext expressions;

    AttributeValues(ConfigurableApplicationContext context, Object bean) {
        this.context = context;
        this.expressions = new BeanExpressionContext(context.getBeanFactory(), null) {
            @Override
            public boolean containsObject(String key) {
                return key.equals(OWN_BEAN) || super.containsObject(key);
            }

            @Override
            public @Nullable Object getObject(String key) {
                return key.equals(OWN_BEAN) ? bean : super.getObject(key);
            }
        };
    }

    String one(String attribute) {
        return Objects.toString(resolve(attribute), "").strip();
    }

    List<String> many(String[] attribute) {
        return Arrays.stream(attribute)
                .flatMap(this::items)
                .map(String::valueOf)
                .toList();
    }

    private Stream<?> items(String entry) {
        // A placeholder alone cannot see a YAML list, whose keys are name[0], name[1] and so on.
        Matcher lone = LONE_PLACEHOLDER.matcher(entry);
        if (lone.matches()) {
            List<String> listed = Binder.get(context.getEnvironment())
                    .bind(ConfigurationPropertyName.adapt(lone.group(1), '.'), Bindable.listOf(String.class))
                    .orElseGet(List::of);
            if (listed.size() > 1
                    || (listed.size() == 1 && !context.getEnvironment().containsProperty(lone.group(1)))) {
                return listed.stream();
            }
        }
        Object value = resolve(entry);
        if (value instanceof Collection<?> items) {
            return items.stream();
        }
        return value instanceof Object[] items ? Arrays.stream(items) : Stream.ofNullable(value);
    }

    private @Nullable Object resolve(String text) {
        try {
            String embedded = Objects.toString(context.getBeanFactory().resolveEmbeddedValue(text), "");
            String resolved = context.getEnvironment().resolveRequiredPlaceholders(embedded);
            return new StandardBeanExpressionResolver(context.getClassLoader()).evaluate(resolved, expressions);
        } catch (IllegalArgumentException | BeansException e) {
            throw new ListenerConfigurationException(
                    "'" + text + "' cannot be resolved: " + e.getMessage() + ".",
                    "Define what it refers to, or give a default, as in ${name:default}.",
                    e);
        }
    }
}
