package io.penstock.listener;

import io.penstock.internal.support.Causes;
import org.jspecify.annotations.Nullable;

/**
 * A record's bytes can never become the listener's arguments, so another attempt is pointless.
 *
 * <p>Parsers quote what they refuse, and loggers and tracers print every cause. So {@link #getCause()} has only the
 * classes and stack traces of the cause that was given; {@link #original()} is that exception itself.
 */
public class UnbindableRecordException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final @Nullable Throwable original;
    private final boolean key;

    public UnbindableRecordException(String message, @Nullable Throwable cause) {
        this(message, cause, false);
    }

    public UnbindableRecordException(String message, @Nullable Throwable cause, boolean key) {
        super(message, cause == null ? null : Causes.withoutMessages(cause));
        this.original = cause;
        this.key = key;
    }

    /** The parser's or validator's own exception, whose message may quote the record. */
    public @Nullable Throwable original() {
        return original;
    }

    /** Whether the fault lies in the record's key. */
    public boolean isKey() {
        return key;
    }
}
