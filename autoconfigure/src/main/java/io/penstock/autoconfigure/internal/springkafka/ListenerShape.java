package io.penstock.autoconfigure.internal.springkafka;

import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * What a listener takes from its records and returns, which decides whether a part of spring-kafka's configuration matters to it.
 *
 * @param valueType null if nothing looks at the value
 * @param genericValueType the value's type with its type arguments
 * @param readsJson whether the application's mapper reads the value
 * @param takesString whether a parameter takes the value by itself as a {@code String}
 */
public record ListenerShape(
        boolean acknowledges,
        boolean readsKey,
        @Nullable Class<?> valueType,
        ResolvableType genericValueType,
        boolean readsJson,
        boolean takesString,
        ResultShape results) {}
