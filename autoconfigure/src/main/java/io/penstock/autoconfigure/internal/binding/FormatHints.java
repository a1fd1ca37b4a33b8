package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;

/** Names the format that refused bytes seem to be in. This only words a message; it never chooses how to read. */
final class FormatHints {

    private static final int TELLING_BYTES = 16;

    /** @param advice a format string, into which the instructions for setting a deserializer are put */
    private record Format(Pattern start, String advice) {

        Format(String start, String advice) {
            this(Pattern.compile(start, Pattern.DOTALL), advice);
        }
    }

    private static final List<Format> FORMATS = List.of(
            new Format(
                    "\\x00\\x00.{4}",
                    "it starts with a schema registry's five-byte prefix; to read it with the registry's client, %s"),
            new Format(
                    "\\s*\"[{\\[]",
                    "it is JSON encoded twice, a string that holds the document; have the producer send that text with"
                            + " StringSerializer, or %s"),
            new Format(
                    "\"?eyJ", "it is JSON in Base64; have the producer send its bytes with ByteArraySerializer, or %s"),
            new Format("\\xAC\\xED\\x00\\x05", "it is a serialized Java object; %s"),
            new Format("\\x1F\\x8B\\x08", "it is compressed with gzip; %s"),
            new Format("\\xC3\\x01|Obj\\x01", "it is Avro; %s"),
            new Format("\\s*<[?A-Za-z]", "it is XML; %s"));

    private FormatHints() {}

    static Optional<String> name(RecordPart part, Class<?> wanted, byte[] data, int start, int length) {
        String head = new String(data, start, Math.min(length, TELLING_BYTES), ISO_8859_1);
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(wanted);
        if (BinaryReader.hasLength(boxed, length)) {
            return Optional.of("if it is binary, mark the type @Binary");
        }
        boolean mayBeBinary = length == Integer.BYTES || length == Long.BYTES;
        if (mayBeBinary && head.startsWith("\0\0") && (Number.class.isAssignableFrom(boxed) || boxed == String.class)) {
            return Optional.of("if it is binary, take a @Binary " + (length == Long.BYTES ? "long" : "int"));
        }
        return FORMATS.stream()
                .filter(format -> format.start().matcher(head).lookingAt())
                .findFirst()
                .map(format -> format.advice().formatted(part.deserializerAdvice()));
    }
}
