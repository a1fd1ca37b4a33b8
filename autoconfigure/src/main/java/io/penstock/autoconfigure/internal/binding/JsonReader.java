package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.container.ListenerConfigurationException;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.exc.ValueInstantiationException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.type.TypeFactory;

/** Reads JSON with the application's own mapper. The only class here that links to Jackson. */
record JsonReader(Part part, ObjectReader reader) implements BytesReader {

    /** The end of a complaint about one character, which is Jackson's text alone. */
    private static final Pattern EXPECTATION = Pattern.compile("Unexpected character .*: (was expecting .*)");

    static BytesReader create(ApplicationContext context, Part part, ResolvableType type) {
        JsonMapper mapper = context.getBeanProvider(JsonMapper.class)
                .getIfAvailable(() -> JsonMapper.builder().findAndAddModules().build());
        try {
            ObjectReader reader = mapper.readerFor(javaType(type, mapper.getTypeFactory()));
            // A document that breaks off is enough for Jackson to notice that it has no way to build the type.
            probe(reader, "{\"\":0".getBytes(UTF_8));
            return new JsonReader(part, reader);
        } catch (InvalidDefinitionException e) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " cannot be read from JSON as " + type + ": " + e.getOriginalMessage() + ".",
                    "Use a type that Jackson can build, or set " + (part.isKey() ? "key" : "value") + "-deserializer.",
                    e);
        }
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
    private static JavaType javaType(ResolvableType type, TypeFactory types) {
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
        try {
            return reader.readValue(data, start, length);
        } catch (JacksonException e) {
            // A fault of the class, or of something that a custom deserializer calls, is not this record's.
            if (DecodingFaults.isOutage(e)) {
                throw e;
            }
            if (e instanceof InvalidDefinitionException) {
                // With no cause, and cut where it turns from the class to the document.
                throw new IllegalStateException(
                        e.getOriginalMessage().replaceFirst("(?s) value \\(.*", " value") + where(e));
            }
            String type = reader.getValueType().getRawClass().getSimpleName();
            throw part.unbindable(
                    length == 0 ? "is empty, so it is no " + type : "is no " + type + ": " + explain(e), e);
        }
    }

    /** Why and where, for one of Jackson's exceptions. */
    static String explain(Throwable failure) {
        JacksonException e = (JacksonException) failure;
        return why(e) + where(e);
    }

    /** In our own words, because Jackson's quote the document. */
    private static String why(JacksonException e) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(e);
        if (root instanceof UnexpectedEndOfInputException) {
            return "the JSON breaks off";
        }
        if (root instanceof StreamConstraintsException limit) {
            return limit.getOriginalMessage();
        }
        if (root instanceof InputCoercionException) {
            return "a number is out of range";
        }
        if (root instanceof StreamReadException syntax) {
            return whyNotJson(syntax.getOriginalMessage());
        }
        if (root instanceof DateTimeException) {
            return "a date or time is not in the form that the mapper reads, by default ISO 8601";
        }
        if (e instanceof UnrecognizedPropertyException) {
            return "the mapper refuses an unknown field";
        }
        if (e instanceof InvalidTypeIdException id) {
            return id.getTypeId() == null ? "the type id is missing" : "the type id is unknown";
        }
        if (e instanceof ValueInstantiationException) {
            return "a constructor threw " + root.getClass().getSimpleName();
        }
        if (e instanceof MismatchedInputException mismatch) {
            String message = e.getOriginalMessage();
            if (message.startsWith("Trailing token")) {
                return "more follows the first JSON value";
            }
            if (message.startsWith("No content")) {
                return "there is only white space";
            }
            if (message.startsWith("Missing") || message.startsWith("Cannot map `null`")) {
                return "a required value is missing or null";
            }
            Class<?> wanted = mismatch.getTargetType();
            return "the JSON does not fit" + (wanted == null ? "" : " the type " + wanted.getSimpleName());
        }
        return "reading it threw " + root.getClass().getSimpleName();
    }

    private static String whyNotJson(String message) {
        if (message.startsWith("Invalid UTF-8")) {
            return "it is not valid UTF-8";
        }
        Matcher expectation = EXPECTATION.matcher(message);
        return "it is not valid JSON" + (expectation.matches() ? "; the parser " + expectation.group(1) : "");
    }

    private static String where(JacksonException e) {
        String path = e.getPath().stream()
                .map(step ->
                        step.getPropertyName() != null ? "." + step.getPropertyName() : "[" + step.getIndex() + "]")
                .collect(Collectors.joining());
        TokenStreamLocation at = e.getLocation();
        return (path.isEmpty() ? "" : " at $" + path.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " "))
                + (at == null || at.getLineNr() < 1
                        ? ""
                        : " (line " + at.getLineNr() + ", column " + at.getColumnNr() + ")");
    }
}
