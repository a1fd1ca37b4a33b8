package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.container.ListenerConfigurationException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.Temporal;
import java.util.Date;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.ConversionService;
import org.springframework.util.ClassUtils;

/**
 * Writes a key or value for which no serializer is named, in the form that {@link BytesReaders} reads into its class. Any
 * thread may call it.
 */
final class PlainEncoder implements Encoder {
    private final ConfigurableApplicationContext context;
    private final RecordPart part;
    private final BytesReaders readers;
    private final Map<Class<?>, Function<Object, byte[]>> writers = new ConcurrentHashMap<>();

    PlainEncoder(ConfigurableApplicationContext context, RecordPart part) {
        this.context = context;
        this.part = part;
        this.readers = new BytesReaders(context);
    }

    /** Finds at start-up what would fail every result of the declared type. */
    void prepare(ResolvableType declared) {
        if (usesMapper(ClassUtils.resolvePrimitiveIfNecessary(declared.toClass()))) {
            json().check(declared);
        }
    }

    /** Whether the application's mapper writes this class. */
    boolean usesMapper(Class<?> type) {
        return type != Object.class && withoutMapper(type).isEmpty();
    }

    @Override
    public byte[] encode(String topic, @Nullable Headers headers, Object content) {
        if (content instanceof String text) {
            return text.getBytes(UTF_8);
        }
        if (content instanceof byte[] bytes) {
            return bytes.clone();
        }
        Function<Object, byte[]> known = writers.get(content.getClass());
        return (known != null ? known : learn(content.getClass())).apply(content);
    }

    private Function<Object, byte[]> learn(Class<?> type) {
        NonResults.refuseAsContent(type);
        Function<Object, byte[]> writer = withoutMapper(type).orElseGet(() -> json().writerFor(type));
        writers.put(type, writer);
        return writer;
    }

    private Optional<Function<Object, byte[]>> withoutMapper(Class<?> type) {
        if (type == byte[].class) {
            return Optional.of(content -> ((byte[]) content).clone());
        }
        if (ByteBuffer.class.isAssignableFrom(type)) {
            return Optional.of(content -> Utils.toArray((ByteBuffer) content));
        }
        if (Bytes.class.isAssignableFrom(type)) {
            return Optional.of(content -> ((Bytes) content).get().clone());
        }
        return asText(type).map(text -> text.andThen(written -> written.getBytes(UTF_8)));
    }

    @SuppressWarnings("JavaUtilDate") // The type is the listener's choice, and java.sql.Date has no toInstant.
    private Optional<Function<Object, String>> asText(Class<?> type) {
        if (CharSequence.class.isAssignableFrom(type) || type == UUID.class) {
            return Optional.of(Object::toString);
        }
        if (!part.isKey() || !(BeanUtils.isSimpleValueType(type) || ScalarReader.isTimeSpan(type))) {
            return Optional.empty();
        }
        if (Enum.class.isAssignableFrom(type)) {
            return Optional.of(content -> ((Enum<?>) content).name());
        }
        if (Date.class.isAssignableFrom(type)) {
            return Optional.of(
                    content -> Instant.ofEpochMilli(((Date) content).getTime()).toString());
        }
        // Spring's conversions would write a time or a number in the style of the JVM's locale.
        if (Number.class.isAssignableFrom(type)
                || Temporal.class.isAssignableFrom(type)
                || ScalarReader.isTimeSpan(type)) {
            return Optional.of(Object::toString);
        }
        ConversionService conversions = readers.conversions();
        return Optional.of(content -> conversions.canConvert(content.getClass(), String.class)
                ? String.valueOf(conversions.convert(content, String.class))
                : content.toString());
    }

    private JsonWriter json() {
        if (!readers.hasJackson()) {
            throw new ListenerConfigurationException(
                    "Writing a result's " + part.name() + " as JSON takes Jackson 3, which is not on the class path.",
                    "Add spring-boot-starter-jackson, or set " + part.name() + "-serializer.");
        }
        return new JsonWriter(context);
    }
}
