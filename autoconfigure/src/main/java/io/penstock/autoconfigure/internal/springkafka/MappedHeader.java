package io.penstock.autoconfigure.internal.springkafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Arrays;
import java.util.Date;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads one parameter's header where spring-kafka's header mapper wrote it. That mapper writes values as JSON, and lists
 * their classes in a further header. The list never loads a class here. Any thread may call this.
 */
public final class MappedHeader {

    /** Not the application's mapper, since spring-kafka does not write headers with that one either. */
    private static final JsonMapper JSON =
            JsonMapper.builder().findAndAddModules().build();

    private static final Map<String, Class<?>> SIMPLE_TYPES = Stream.of(
                    Boolean.class,
                    Character.class,
                    Byte.class,
                    Short.class,
                    Integer.class,
                    Long.class,
                    Float.class,
                    Double.class,
                    UUID.class,
                    URI.class,
                    Date.class)
            .collect(Collectors.toUnmodifiableMap(Class::getName, Function.identity()));

    private final String name;
    private final JavaType wanted;
    private final boolean wantsText;

    /** The records of a topic mostly carry the same list, so the last answer spares parsing it again. */
    private volatile Answer last = new Answer(new byte[0], null);

    @SuppressWarnings("ArrayRecordComponent") // Compared by its content, in typeIn alone.
    private record Answer(byte[] list, @Nullable String type) {}

    public MappedHeader(String name, JavaType wanted) {
        this.name = name;
        this.wanted = wanted;
        this.wantsText = wanted.getRawClass().isAssignableFrom(String.class);
    }

    /** The name of the class under which {@link HeaderNames#JSON_TYPES} lists this header, if it does. */
    public @Nullable String typeIn(byte @Nullable [] list) {
        if (list == null) {
            return null;
        }
        Answer answer = last;
        if (!Arrays.equals(answer.list(), list)) {
            answer = new Answer(list.clone(), parse(list));
            last = answer;
        }
        return answer.type();
    }

    private @Nullable String parse(byte[] list) {
        try {
            return JSON.readTree(list).path(name).stringValue(null);
        } catch (JacksonException e) {
            // spring-kafka also takes a broken list for an empty one.
            return null;
        }
    }

    /** The header's value, which may still need converting to the parameter's type. */
    public @Nullable Object read(String type, String text) {
        if (type.endsWith("HeaderMapper$NonTrustedHeaderType")) {
            // A service that did not trust the value's class has passed it on in this wrapper.
            JsonNode wrapper = JSON.readTree(text);
            return readUnwrapped(
                    wrapper.required("untrustedType").stringValue(),
                    new String(wrapper.required("headerValue").binaryValue(), UTF_8));
        }
        return readUnwrapped(type, text);
    }

    private @Nullable Object readUnwrapped(String type, String text) {
        Class<?> simple = SIMPLE_TYPES.get(type);
        if (simple != null) {
            return JSON.readValue(text, simple);
        }
        boolean isString = type.equals(String.class.getName());
        if (!isString && !wantsText) {
            return JSON.readValue(text, wanted);
        }
        return !isString && type.startsWith("java.util.") && text.startsWith("[")
                ? JSON.readValue(text, Object.class)
                : unquoted(text);
    }

    /** The mapper writes a string as it is, unless it is set to encode strings, as its older releases always did. */
    private static String unquoted(String text) {
        try {
            return text.startsWith("\"") ? JSON.readValue(text, String.class) : text;
        } catch (JacksonException e) {
            return text;
        }
    }
}
