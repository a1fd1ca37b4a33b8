package io.penstock.internal.dispatch.failure;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.listener.UnbindableRecordException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a dead letter says about its failure, cut to size. Unlike the exception, it keeps nothing else alive.
 *
 * @param ofKey whether the key could not be bound
 */
public record Diagnosis(String type, String causeType, String message, String stackTrace, boolean ofKey) {

    private static final int MAX_MESSAGE_CHARS = 1024;
    private static final int MAX_TRACE_CHARS = 4096;

    public static Diagnosis of(Throwable error) {
        // spring-kafka's cause header names the first exception below its own wrapper, and so does this one.
        Throwable original = error instanceof UnbindableRecordException unbindable ? unbindable.original() : null;
        Throwable cause = original != null ? original : error;
        StringWriter trace = new StringWriter();
        if (original != null) {
            // The letter holds the record anyway, so here the parser may quote it.
            trace.append(error + System.lineSeparator() + "Caused by: ");
        }
        cause.printStackTrace(new PrintWriter(trace));
        return new Diagnosis(
                error.getClass().getName(),
                cause.getClass().getName(),
                cut(Objects.toString(error.getMessage(), ""), MAX_MESSAGE_CHARS),
                cut(trace.toString(), MAX_TRACE_CHARS),
                error instanceof UnbindableRecordException unbindable && unbindable.isKey());
    }

    /** For a record that an operator gives up. */
    public static Diagnosis byOperator(ListenerStatus.@Nullable ErrorSummary lastError) {
        String type = lastError == null ? "" : lastError.type();
        String last = lastError == null ? "" : "; the last error was " + lastError;
        return new Diagnosis(type, type, "Dead-lettered by an operator" + last, "", false);
    }

    /** Roughly what this object holds on the heap. */
    public int bytes() {
        return message.length() + stackTrace.length();
    }

    private static String cut(String text, int maxChars) {
        return text.length() <= maxChars ? text : text.substring(0, maxChars - 3) + "...";
    }
}
