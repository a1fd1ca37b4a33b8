package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.DeserializerComplaints;
import io.penstock.internal.support.Causes;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.io.ObjectStreamException;
import java.io.UTFDataFormatException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.charset.CharacterCodingException;
import java.text.ParseException;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.zip.DataFormatException;
import java.util.zip.ZipException;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;

/**
 * Tells bad bytes from a deserializer's passing trouble. Deserializers wrap both in the same exception, so the causes
 * decide. What is not known to be bad bytes is retried: the opposite mistake would give up good records in an outage.
 */
final class DecodingFaults {

    /**
     * Failures that the record is not to blame for. A class that cannot be linked, for one, is a fault of the
     * deployment.
     */
    private static final List<Class<?>> OUTAGES = List.of(
            SocketException.class,
            UnknownHostException.class,
            InterruptedIOException.class,
            InterruptedException.class,
            SSLException.class,
            TimeoutException.class,
            RetriableException.class,
            LinkageError.class,
            OutOfMemoryError.class);

    /**
     * Clients of other services. What is thrown within one is about that service's answer, even where it looks like a
     * parser's complaint: a proxy's error page is no JSON, and a dropped connection is an early end of input.
     */
    private static final List<String> CLIENT_PACKAGES = List.of(
            "java.sql.",
            "java.net.http.",
            "jdk.internal.net.http.",
            "sun.net.www.protocol.http",
            "okhttp3.",
            "org.apache.hc.",
            "org.apache.http.",
            "org.springframework.dao.",
            "org.springframework.web.client.",
            "io.confluent.kafka.schemaregistry.client.rest.");

    /** A stack overflows on a document that is nested too deep, and an absent class is one that the record names. */
    private static final List<Class<?>> BAD_BYTES = List.of(
            SerializationException.class,
            EOFException.class,
            CharConversionException.class,
            CharacterCodingException.class,
            UTFDataFormatException.class,
            BufferUnderflowException.class,
            IndexOutOfBoundsException.class,
            NegativeArraySizeException.class,
            IllegalArgumentException.class,
            DateTimeException.class,
            ParseException.class,
            ZipException.class,
            DataFormatException.class,
            ObjectStreamException.class,
            ClassNotFoundException.class,
            StackOverflowError.class);

    private static final String JACKSON = "tools.jackson.";

    private static final List<String> PARSER_PACKAGES = List.of(
            JACKSON,
            "com.fasterxml.jackson.",
            "com.google.gson.",
            "org.apache.avro.",
            "com.google.protobuf.",
            "org.xml.sax.",
            "javax.xml.stream.");

    private DecodingFaults() {}

    static boolean isOutage(Throwable error) {
        return Causes.chain(error).stream()
                .anyMatch(cause -> isAmong(cause, OUTAGES, CLIENT_PACKAGES) || wasThrownInAClient(cause));
    }

    static boolean isBadBytes(Throwable error) {
        return !isOutage(error)
                && (isAmong(root(error), BAD_BYTES, PARSER_PACKAGES)
                        || DeserializerComplaints.explain(error).isPresent());
    }

    /** Names the parser's complaint without its message, which may quote the record. */
    static String describe(Throwable error) {
        Throwable root = root(error);
        return root.getClass().getSimpleName()
                + DeserializerComplaints.explain(error)
                        .or(() -> jacksons(error).map(cause -> JsonComplaints.explain(cause)))
                        .map(reason -> ": " + reason)
                        .orElse(
                                Causes.message(root).startsWith("Unknown magic byte")
                                        ? ": it lacks the schema registry's five-byte prefix"
                                        : "");
    }

    /** Where in a document Jackson failed, or an empty string if the error is not Jackson's. */
    static String placeInJson(Throwable error) {
        return jacksons(error).map(cause -> JsonComplaints.place(cause)).orElse("");
    }

    private static Optional<Throwable> jacksons(Throwable error) {
        return Causes.chain(error).stream()
                .filter(cause -> cause.getClass().getName().startsWith(JACKSON))
                .findFirst();
    }

    private static Throwable root(Throwable error) {
        List<Throwable> chain = Causes.chain(error);
        return chain.get(chain.size() - 1);
    }

    private static boolean wasThrownInAClient(Throwable error) {
        return Arrays.stream(error.getStackTrace())
                .anyMatch(frame -> CLIENT_PACKAGES.stream().anyMatch(frame.getClassName()::startsWith));
    }

    private static boolean isAmong(Throwable error, List<Class<?>> types, List<String> packages) {
        return types.stream().anyMatch(type -> type.isInstance(error))
                || packages.stream().anyMatch(error.getClass().getName()::startsWith);
    }
}
