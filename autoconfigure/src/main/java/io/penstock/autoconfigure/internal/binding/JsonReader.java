package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.autoconfigure.internal.json.ApplicationMapper;
import io.penstock.autoconfigure.internal.springkafka.MappedHeader;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.UnbindableRecordException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.type.TypeFactory;

/** Reads JSON with the application's own mapper. It is loaded only where Jackson is present. */
record JsonReader(RecordPart part, ObjectReader reader) implements BytesReader {

    static JsonReader create(ApplicationContext context, RecordPart part, ResolvableType type) {
        ObjectMapper mapper = ApplicationMapper.of(context);
        try {
            JavaType javaType = javaType(type, mapper.getTypeFactory());
            Jackson2Annotations.check(javaType, mapper.deserializationConfig());
            ObjectReader reader = mapper.readerFor(javaType);
            // A document that breaks off is enough for Jackson to notice that it has no way to build the type.
            probe(reader, "{\"\":0".getBytes(UTF_8));
            return new JsonReader(part, reader);
        } catch (InvalidDefinitionException e) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " cannot be read from JSON as " + type + ": " + e.getOriginalMessage() + ".",
                    "Use a type that Jackson can build, or " + part.deserializerAdvice() + ".",
                    e);
        }
    }

    static MappedHeader mappedHeader(String name, ResolvableType type) {
        return new MappedHeader(name, javaType(type, TypeFactory.createDefaultInstance()));
    }

    private static void probe(ObjectReader reader, byte[] brokenOff) {
        try {
            reader.readValue(brokenOff);
        } catch (InvalidDefinitionException e) {
            throw e;
        } catch (RuntimeException expected) {
            // Any other complaint is about the document.
        }
    }

    /** Goes through Spring's view of the type, which knows what a generic superclass's variables stand for. */
    static JavaType javaType(ResolvableType type, TypeFactory types) {
        if (type.isArray()) {
            return types.constructArrayType(javaType(type.getComponentType(), types));
        }
        if (!type.hasResolvableGenerics()) {
            return types.constructType(type.toClass());
        }
        return types.constructParametricType(
                type.toClass(),
                Arrays.stream(type.getGenerics())
                        .map(argument -> javaType(argument, types))
                        .toArray(JavaType[]::new));
    }

    @Override
    public @Nullable Object read(byte[] data, int start, int length) {
        if (mayBeBinary(data, start, length)) {
            throw refusal("it is not text", null, data, start, length);
        }
        try {
            return reader.readValue(data, start, length);
        } catch (JacksonException e) {
            // A fault of the class, or of something that a custom deserializer calls, is not this record's.
            if (DecodingFaults.isOutage(e)) {
                throw e;
            }
            if (e instanceof InvalidDefinitionException) {
                // The cause is left out and the message is cut after its part about the class, because the rest may
                // quote the document.
                throw new IllegalStateException(
                        e.getOriginalMessage().replaceFirst("(?s) value \\(.*", " value") + JsonComplaints.where(e));
            }
            throw refusal(JsonComplaints.explain(e), e, data, start, length);
        } catch (Throwable e) {
            // Jackson does not wrap what the root type's own deserializer throws.
            if (DecodingFaults.isBadBytes(e)) {
                throw refusal("reading it threw " + DecodingFaults.describe(e), e, data, start, length);
            }
            throw e;
        }
    }

    private UnbindableRecordException refusal(
            String reason, @Nullable Throwable cause, byte[] data, int start, int length) {
        Class<?> type = reader.getValueType().getRawClass();
        String name = type.getSimpleName();
        return part.unbindable(
                length == 0
                        ? "is empty, so it is no " + name
                        : "is no " + name + ": "
                                + FormatHints.name(part, type, data, start, length)
                                        .map(mismatch ->
                                                BeanUtils.isSimpleValueType(type) ? reason + "; " + mismatch : mismatch)
                                        .orElse(reason),
                cause);
    }

    /**
     * Jackson takes a zero among the first bytes for a sign of UTF-16 or UTF-32, and so would read the binary number 49
     * as the text 1. That is safe only for a document that opens with a bracket, a quote or a byte order mark.
     */
    private static boolean mayBeBinary(byte[] data, int start, int length) {
        if (length < 2 || (data[start] != 0 && data[start + 1] != 0)) {
            return false;
        }
        int first = start;
        while (first < start + length - 1 && data[first] == 0) {
            first++;
        }
        return "{[\"\u00FE".indexOf(data[first] & 0xFF) < 0;
    }

    boolean renamesFields() {
        return reader.getConfig().getPropertyNamingStrategy() != null;
    }

    @Override
    public boolean usesMapper() {
        return true;
    }
}
