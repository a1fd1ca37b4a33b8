package io.penstock.autoconfigure.internal.binding;

import java.io.CharConversionException;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.charset.CharacterCodingException;
import java.time.DateTimeException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;

/**
 * Tells bad bytes from a deserializer's passing trouble. Deserializers wrap both in the same exception, so the causes
 * decide. What is not known to be bad bytes is retried: the opposite mistake would give up good records in an outage.
 */
final class DecodingFaults {

    private static final int MAX_CAUSES = 32;

    private static final List<Class<?>> OUTAGES = List.of(
            SocketException.class,
            UnknownHostException.class,
            InterruptedIOException.class,
            InterruptedException.class,
            SSLException.class,
            TimeoutException.class,
            RetriableException.class);

    private static final List<String> OUTAGE_PACKAGES =
            List.of("java.sql.", "java.net.http.", "org.springframework.dao.", "org.springframework.web.client.");

    private static final List<Class<?>> BAD_BYTES = List.of(
            SerializationException.class,
            EOFException.class,
            CharConversionException.class,
            CharacterCodingException.class,
            BufferUnderflowException.class,
            IndexOutOfBoundsException.class,
            IllegalArgumentException.class,
            DateTimeException.class);

    private static final List<String> PARSER_PACKAGES =
            List.of("tools.jackson.", "com.fasterxml.jackson.", "org.apache.avro.", "com.google.protobuf.");

    private DecodingFaults() {}

    static boolean isOutage(Throwable error) {
        return causes(error).anyMatch(cause -> isAmong(cause, OUTAGES, OUTAGE_PACKAGES));
    }

    static boolean isBadBytes(Throwable error) {
        return !isOutage(error) && isAmong(root(error), BAD_BYTES, PARSER_PACKAGES);
    }

    /** Names the parser's complaint without its message, which may quote the record. */
    static String describe(Throwable error) {
        return root(error).getClass().getSimpleName()
                + causes(error)
                        .filter(cause -> cause.getClass().getName().startsWith("tools.jackson."))
                        .findFirst()
                        .map(cause -> ": " + JsonReader.explain(cause))
                        .orElse("");
    }

    private static Throwable root(Throwable error) {
        return causes(error).reduce(error, (outer, inner) -> inner);
    }

    private static Stream<Throwable> causes(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    private static boolean isAmong(Throwable error, List<Class<?>> types, List<String> packages) {
        return types.stream().anyMatch(type -> type.isInstance(error))
                || packages.stream().anyMatch(error.getClass().getName()::startsWith);
    }
}
