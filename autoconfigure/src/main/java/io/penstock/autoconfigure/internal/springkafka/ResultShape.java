package io.penstock.autoconfigure.internal.springkafka;

import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * What a listener publishes.
 *
 * @param plainValues whether it may return values, which go to its {@code send-to}
 * @param records whether it may return {@code ProducerRecord}s
 * @param jsonType the declared type of the values that the application's mapper writes, or null if it writes none
 */
public record ResultShape(
        boolean plainValues, boolean records, @Nullable ResolvableType jsonType) {
    public static final ResultShape NONE = new ResultShape(false, false, null);

    public boolean publishes() {
        return plainValues || records;
    }
}
