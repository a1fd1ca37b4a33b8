package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ThrowableProxy;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CausesTest {

    @Test
    void aRingOfCausesIsWalkedOnce() {
        Exception inner = new IOException("inner");
        Exception outer = new IllegalStateException("outer", inner);
        inner.initCause(outer);

        assertThat(Causes.chain(outer)).containsExactly(outer, inner);
        assertThat(Causes.find(outer, IOException.class)).containsSame((IOException) inner);
        assertThat(Causes.find(outer, Error.class)).isEmpty();
        assertThat(Causes.printable(outer)).isSameAs(outer);
    }

    @Test
    void onlyTheWrappersOfFuturesAreTakenOff() {
        Exception real = new IllegalStateException(new IOException());

        assertThat(Causes.unwrap(new CompletionException(new ExecutionException(real))))
                .isSameAs(real);
    }

    @Test
    void aDescriptionIsOneLineAndRepeatsNothing() {
        Exception error = new IllegalStateException("Login\nfailed", new RuntimeException(new IOException("refused")));

        assertThat(Causes.describe(error))
                .isEqualTo(
                        "IllegalStateException: Login failed, caused by RuntimeException: java.io.IOException: refused");
        assertThat(Causes.describe(new IOException())).isEqualTo("IOException");
    }

    @ParameterizedTest
    @ValueSource(strings = {"getMessage", "getCause", "toString", "endless"})
    void anExceptionWithABrokenMethodCanBeReadAndLogged(String fault) {
        Exception error = new IllegalStateException("outer", new BrokenException(fault));

        assertThat(Causes.describe(error)).startsWith("IllegalStateException: outer, caused by BrokenException: ");
        assertThat(Causes.stackTrace(error)).contains("outer", "BrokenException", "at io.penstock");
        assertThat(new ThrowableProxy(Causes.printable(error)).getCause().getMessage())
                .contains("BrokenException");
    }

    private static final class BrokenException extends RuntimeException {

        private final String fault;

        BrokenException(String fault) {
            this.fault = fault;
        }

        @Override
        public String getMessage() {
            return fault.equals("getMessage") ? getMessage() : "inner";
        }

        @Override
        public Throwable getCause() {
            failIn("getCause");
            return fault.equals("endless") ? new BrokenException(fault) : null;
        }

        @Override
        public String toString() {
            failIn("toString");
            return "BrokenException";
        }

        private void failIn(String method) {
            if (fault.equals(method)) {
                throw new AssertionError(method);
            }
        }
    }
}
