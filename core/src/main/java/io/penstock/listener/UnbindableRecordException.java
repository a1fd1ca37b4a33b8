package io.penstock.listener;

import org.jspecify.annotations.Nullable;

/** A record's bytes can never become the listener's arguments, so another attempt is pointless. */
public class UnbindableRecordException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final boolean key;

    public UnbindableRecordException(String message, @Nullable Throwable cause) {
        this(message, cause, false);
    }

    public UnbindableRecordException(String message, @Nullable Throwable cause, boolean key) {
        super(message, cause);
        this.key = key;
    }

    /** Whether the fault lies in the record's key. */
    public boolean isKey() {
        return key;
    }
}
