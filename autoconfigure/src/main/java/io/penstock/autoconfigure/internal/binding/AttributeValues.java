package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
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
import org.springframework.expression.Expression;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.LiteralExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** Resolves the placeholders and expressions in one bean's annotations. */
public final class AttributeValues {

    /** Names the listener's own bean in an expression. */
    private static final String OWN_BEAN = "__listener";

    private static final Pattern LONE_PLACEHOLDER = Pattern.compile("\\$\\{([^:${}]+)(:[^}]*)?}");

    private final ConfigurableApplicationContext context;
    private final StandardBeanExpressionResolver resolver;
    private final BeanExpressionContext expressions;

    public AttributeValues(ConfigurableApplicationContext context, Object bean) {
        this.context = context;
        this.resolver = new StandardBeanExpressionResolver(context.getClassLoader());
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

    public String one(String attribute) {
        return Objects.toString(resolve(attribute), "").strip();
    }

    public List<String> many(String[] attribute) {
        return Arrays.stream(attribute)
                .flatMap(this::items)
                .map(String::valueOf)
                .toList();
    }

    private Stream<?> items(String entry) {
        // A placeholder alone cannot see a YAML list, whose keys are name[0], name[1] and so on. It would not even
        // notice that a profile's list overrides a single value.
        Matcher lone = LONE_PLACEHOLDER.matcher(entry);
        if (lone.matches()) {
            List<String> listed = Binder.get(context.getEnvironment())
                    .bind(ConfigurationPropertyName.adapt(lone.group(1), '.'), Bindable.listOf(String.class))
                    .orElseGet(List::of);
            if (!listed.isEmpty()) {
                return listed.stream().flatMap(this::evaluated);
            }
        }
        return evaluated(entry);
    }

    private Stream<?> evaluated(String text) {
        Object value = resolve(text);
        if (value instanceof Collection<?> items) {
            return items.stream();
        }
        return value instanceof Object[] items ? Arrays.stream(items) : Stream.ofNullable(value);
    }

    private @Nullable Object resolve(String text) {
        return explaining(text, () -> resolver.evaluate(withoutPlaceholders(text), expressions));
    }

    String withoutPlaceholders(String text) {
        return explaining(
                text,
                () -> context.getEnvironment()
                        .resolveRequiredPlaceholders(
                                Objects.toString(context.getBeanFactory().resolveEmbeddedValue(text), "")));
    }

    /** What evaluates the text, if it holds an expression. Only its syntax is checked now. */
    Optional<Supplier<@Nullable Object>> expression(String text) {
        Expression parsed = explaining(
                text, () -> new SpelExpressionParser().parseExpression(text, ParserContext.TEMPLATE_EXPRESSION));
        return parsed instanceof LiteralExpression
                ? Optional.empty()
                : Optional.of(() -> resolver.evaluate(text, expressions));
    }

    private static <T extends @Nullable Object> T explaining(String text, Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException | BeansException | ExpressionException e) {
            throw new ListenerConfigurationException(
                    "'" + text + "' cannot be resolved: " + e.getMessage() + ".",
                    "Define what it refers to, or give a default, as in ${name:default}.",
                    e);
        }
    }
}
