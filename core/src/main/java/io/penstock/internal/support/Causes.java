package io.penstock.internal.support;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads exceptions. An application's exception may override {@code getMessage}, {@code getCause} or {@code toString}
 * with code that throws, and its causes may form a ring, so nothing here trusts them and nothing here throws.
 */
public final class Causes {

    /** Ends the walk where {@code getCause} makes a new exception on each call. */
    private static final int MAX_DEPTH = 64;

    private Causes() {}

    /** The error, then its cause, and so on; each of them once. */
    public static List<Throwable> chain(Throwable error) {
        List<Throwable> chain = new ArrayList<>();
        Throwable next = error;
        while (next != null && chain.size() < MAX_DEPTH && !holds(chain, next)) {
            chain.add(next);
            next = read(next::getCause, null);
        }
        return chain;
    }

    /** The outermost exception of this type in the error's chain. */
    public static <T extends Throwable> Optional<T> find(Throwable error, Class<T> type) {
        return chain(error).stream().filter(type::isInstance).map(type::cast).findFirst();
    }

    /** The error without the wrappers that futures put around it. */
    public static Throwable unwrap(Throwable error) {
        return chain(error).stream()
                .filter(cause -> !(cause instanceof CompletionException || cause instanceof ExecutionException))
                .findFirst()
                .orElse(error);
    }

    /** The error's message, or an empty string if it has none. It may span lines. */
    public static String message(Throwable error) {
        return Objects.requireNonNullElse(read(error::getMessage, "(its getMessage() throws)"), "");
    }

    /** The error and its causes on one line, since a TLS or login failure says why only at the bottom. */
    public static String describe(Throwable error) {
        StringBuilder text = new StringBuilder();
        for (Throwable cause : chain(error)) {
            String message = message(cause);
            String name = cause.getClass().getSimpleName();
            if (text.isEmpty() || text.indexOf(message.isEmpty() ? name : message) < 0) {
                text.append(text.isEmpty() ? "" : ", caused by ")
                        .append(name)
                        .append(message.isEmpty() ? "" : ": " + message);
            }
        }
        return OneLine.of(text);
    }

    /** What {@code printStackTrace} prints. */
    public static String stackTrace(Throwable error) {
        return print(printable(error));
    }

    /**
     * What to give to a logger or a tracer, which call the error's methods unguarded: the error itself if those work,
     * and otherwise a copy of its chain with the class names, the frames and such messages as can be read.
     */
    public static Throwable printable(Throwable error) {
        List<Throwable> chain = chain(error);
        if (chain.size() < MAX_DEPTH && read(() -> printWithMessages(error, chain), null) != null) {
            return error;
        }
        Throwable copy = null;
        for (int i = chain.size() - 1; i >= 0; i--) {
            copy = new UnprintableException(chain.get(i), copy);
        }
        return Objects.requireNonNull(copy);
    }

    /** A copy of the chain with only class names and frames, for errors whose messages may quote a payload. */
    public static @Nullable Throwable withoutMessages(Throwable cause) {
        List<Throwable> chain = chain(cause);
        Throwable outline = null;
        for (int i = chain.size() - 1; i >= 0; i--) {
            outline = new Exception(chain.get(i).getClass().getName() + " (message withheld)", outline);
            outline.setStackTrace(chain.get(i).getStackTrace());
        }
        return outline;
    }

    private static String printWithMessages(Throwable error, List<Throwable> chain) {
        // Loggers ask for the message and the frames themselves, which an overridden toString() need not do.
        return print(error)
                + chain.stream()
                        .map(cause -> cause.getMessage() + cause.getStackTrace().length)
                        .toList();
    }

    private static String print(Throwable error) {
        StringWriter text = new StringWriter();
        error.printStackTrace(new PrintWriter(text));
        return text.toString();
    }

    private static boolean holds(List<Throwable> chain, Throwable error) {
        return chain.stream().anyMatch(earlier -> earlier == error);
    }

    private static <T> @Nullable T read(Supplier<@Nullable T> getter, @Nullable T ifItThrows) {
        try {
            return getter.get();
        } catch (Throwable e) {
            return ifItThrows;
        }
    }

    /** Stands in for an exception that cannot be printed. */
    private static final class UnprintableException extends RuntimeException {

        private static final long serialVersionUID = 1L;

        UnprintableException(Throwable original, @Nullable Throwable cause) {
            super(original.getClass().getName() + ": " + message(original), cause);
            setStackTrace(Objects.requireNonNullElse(read(original::getStackTrace, null), new StackTraceElement[0]));
        }
    }
}
