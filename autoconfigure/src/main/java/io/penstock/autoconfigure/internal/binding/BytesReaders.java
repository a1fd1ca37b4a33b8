package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.common.utils.Bytes;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.ConversionService;
import org.springframework.util.ClassUtils;

/** Chooses a reader by what a parameter declares. What the bytes look like never chooses one. */
final class BytesReaders {

    static final BytesReader BYTES = BytesReaders::copy;

    private final ConfigurableApplicationContext context;

    BytesReaders(ConfigurableApplicationContext context) {
        this.context = context;
    }

    static boolean isText(Class<?> type) {
        return type == String.class || type == CharSequence.class || type == Object.class;
    }

    static boolean isBytes(Class<?> type) {
        return type == byte[].class || type == ByteBuffer.class || type == Bytes.class;
    }

    ConversionService conversions() {
        return Optional.ofNullable(context.getBeanFactory().getConversionService())
                .orElseGet(ApplicationConversionService::getSharedInstance);
    }

    BytesReader of(RecordPart part, DeclaredParameter declared) {
        if (declared.binary() && !isBytes(declared.boxed())) {
            return BinaryReader.of(part, declared.boxed(), "remove @Binary");
        }
        return plain(part, declared.type());
    }

    /** For bytes that are not a binary number. */
    BytesReader plain(RecordPart part, ResolvableType type) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        if (isText(raw)) {
            return new TextReader(part);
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
        // Class is excluded, because a record's content must never choose a class to load.
        boolean scalar = (BeanUtils.isSimpleValueType(raw) && raw != Class.class) || ScalarReader.isTimeSpan(raw);
        if ((!part.equals(RecordPart.VALUE) || raw == UUID.class)
                && scalar
                && conversions().canConvert(String.class, raw)) {
            return new ScalarReader(part, raw, conversions());
        }
        if (raw.isEnum()) {
            // No JSON starts with a capital letter. Any other form is the mapper's, which may rename constants.
            BytesReader name = new ScalarReader(part, raw, conversions());
            BytesReader json = json(part, type);
            return (data, start, length) ->
                    (length > 0 && Character.isUpperCase(data[start]) ? name : json).read(data, start, length);
        }
        return json(part, type);
    }

    JsonReader json(RecordPart part, ResolvableType type) {
        if (!hasJackson()) {
            throw new ListenerConfigurationException(
                    "Reading its " + part.name() + " as " + type + " takes Jackson 3, which is not on the class path.",
                    "Add spring-boot-starter-jackson, or set a deserializer.");
        }
        return JsonReader.create(context, part, type);
    }

    boolean hasJackson() {
        return ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", context.getClassLoader());
    }

    private static byte[] copy(byte[] data, int start, int length) {
        return Arrays.copyOfRange(data, start, start + length);
    }
}
