package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.container.ListenerConfigurationException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.util.ClassUtils;

/** Chooses a reader by the type that a parameter asks for. */
final class BytesReaders {

    static final BytesReader TEXT = (data, start, length) -> new String(data, start, length, UTF_8);
    static final BytesReader BYTES = BytesReaders::copy;

    private final ConfigurableApplicationContext context;

    BytesReaders(ConfigurableApplicationContext context) {
        this.context = context;
    }

    BytesReader of(Part part, ResolvableType type) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        if (raw == String.class || raw == CharSequence.class || raw == Object.class) {
            return TEXT;
        }
        if (raw == byte[].class) {
            return BYTES;
        }
        if (raw == ByteBuffer.class) {
            return (data, start, length) -> ByteBuffer.wrap(copy(data, start, length));
        }
        if (raw == Bytes.class) {
            return (data, start, length) -> Bytes.wrap(copy(data, start, length));
        }
        ConversionService conversions = Optional.ofNullable(
                        context.getBeanFactory().getConversionService())
                .orElseGet(ApplicationConversionService::getSharedInstance);
        // Not Class: a record must never choose a class to load.
        boolean scalar = BeanUtils.isSimpleValueType(raw) && raw != Class.class;
        if ((!part.equals(Part.VALUE) || raw == UUID.class) && scalar && conversions.canConvert(String.class, raw)) {
            return new Scalar(part, raw, conversions);
        }
        if (raw.isEnum()) {
            // A constant's bare name is no JSON. Any other form is the mapper's, which may spell constants its own way.
            BytesReader name = new Scalar(part, raw, conversions);
            BytesReader json = json(part, type);
            return (data, start, length) ->
                    (length > 0 && Character.isUpperCase(data[start]) ? name : json).read(data, start, length);
        }
        return json(part, type);
    }

    BytesReader json(Part part, ResolvableType type) {
        if (!ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", context.getClassLoader())) {
            throw new ListenerConfigurationException(
                    "Reading its " + part.name() + " as " + type + " takes Jackson 3, which is not on the class path.",
                    "Add spring-boot-starter-jackson, or set a deserializer.");
        }
        return JsonReader.create(context, part, type);
    }

    private static byte[] copy(byte[] data, int start, int length) {
        return Arrays.copyOfRange(data, start, start + length);
    }

    /** Text that holds one number, id, date or the like. */
    private record Scalar(Part part, Class<?> type, ConversionService conversions) implements BytesReader {

        @Override
        public @Nullable Object read(byte[] data, int start, int length) {
            // Kafka's own serializers write big-endian numbers, whose first byte no text starts with.
            if (type == Integer.class && length == Integer.BYTES && data[start] < ' ') {
                return ByteBuffer.wrap(data).getInt(start);
            }
            if (type == Long.class && length == Long.BYTES && data[start] < ' ') {
                return ByteBuffer.wrap(data).getLong(start);
            }
            String text = new String(data, start, length, UTF_8).strip();
            boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
            try {
                return conversions.convert(quoted ? text.substring(1, text.length() - 1) : text, type);
            } catch (ConversionException e) {
                throw part.unbindable("is not the text of a " + type.getSimpleName(), e);
            }
        }
    }
}
