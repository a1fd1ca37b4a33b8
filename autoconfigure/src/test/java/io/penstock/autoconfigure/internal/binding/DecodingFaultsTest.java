package io.penstock.autoconfigure.internal.binding;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.net.ConnectException;
import java.util.stream.Stream;
import java.util.zip.ZipException;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.core.exc.StreamReadException;

class DecodingFaultsTest {

    static Stream<Throwable> badBytes() {
        return Stream.of(
                new ClassNotFoundException("shop.Absent"),
                new StreamCorruptedException(),
                new ZipException(),
                new StackOverflowError(),
                new EOFException(),
                new StreamReadException("no JSON"));
    }

    @ParameterizedTest
    @MethodSource("badBytes")
    void aParsersComplaintIsTheRecordsFault(Throwable root) {
        assertThat(DecodingFaults.isBadBytes(new SerializationException(root))).isTrue();
    }

    static Stream<Throwable> trouble() {
        return Stream.of(
                new ConnectException(),
                new IOException("HTTP 503"),
                new IllegalStateException(),
                new OutOfMemoryError(),
                new NoClassDefFoundError().initCause(new ClassNotFoundException("a.library.Class")),
                thrownIn("okhttp3.internal.http1.Http1ExchangeCodec", new EOFException()),
                thrownIn("io.confluent.kafka.schemaregistry.client.rest.RestService", new StreamReadException("HTML")));
    }

    @ParameterizedTest
    @MethodSource("trouble")
    void aRegistryOrADeploymentInTroubleIsNot(Throwable root) {
        assertThat(DecodingFaults.isBadBytes(new SerializationException(root))).isFalse();
    }

    private static Throwable thrownIn(String className, Throwable error) {
        error.setStackTrace(new StackTraceElement[] {new StackTraceElement(className, "read", null, 1)});
        return error;
    }
}
