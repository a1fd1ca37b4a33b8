package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import io.penstock.listener.UnbindableRecordException;
import org.jspecify.annotations.Nullable;

/**
 * What a dead letter says about its failure, cut to size. Unlike the exception, it keeps nothing else alive.
 *
 * @param ofKey whether the key could not be bound
 */
public record FailureDescription(String type, String causeType, String message, String stackTrace, boolean ofKey) {

    private static final int MAX_MESSAGE_CHARS = 1024;
    private static final int MAX_TRACE_CHARS = 4096;

    public static FailureDescription of(Throwable error) {
        // spring-kafka's cause header names the first exception below its own wrapper, and so does this one.
        Throwable original = error instanceof UnbindableRecordException unbindable ? unbindable.original() : null;
        Throwable cause = original != null ? original : error;
        // The letter holds the record anyway, so here the parser may quote it.
        String trace =
                (original == null ? "" : error + System.lineSeparator() + "Caused by: ") + Causes.stackTrace(cause);
        return new FailureDescription(
                error.getClass().getName(),
                cause.getClass().getName(),
                OneLine.cut(Causes.message(error), MAX_MESSAGE_CHARS),
                OneLine.cut(trace, MAX_TRACE_CHARS),
                error instanceof UnbindableRecordException unbindable && unbindable.isKey());
    }

    /** For a record that an operator gives up. */
    public static FailureDescription byOperator(ListenerStatus.@Nullable ErrorSummary lastError) {
        String type = lastError == null ? "" : lastError.type();
        String last = lastError == null ? "" : "; the last error was " + lastError;
        return new FailureDescription(type, type, "Dead-lettered by an operator" + last, "", false);
    }

    /** Roughly what this object holds on the heap. */
    public int bytes() {
        return message.length() + stackTrace.length();
    }
}
