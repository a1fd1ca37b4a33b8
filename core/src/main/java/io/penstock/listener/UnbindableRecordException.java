package io.penstock.listener;

import io.penstock.internal.support.Causes;
import java.util.List;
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
        super(message, cause == null ? null : withoutMessages(cause));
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

    private static @Nullable Throwable withoutMessages(Throwable cause) {
        List<Throwable> chain = Causes.chain(cause);
        Throwable outline = null;
        for (int i = chain.size() - 1; i >= 0; i--) {
            outline = new Exception(chain.get(i).getClass().getName() + " (message withheld)", outline);
            outline.setStackTrace(chain.get(i).getStackTrace());
        }
        return outline;
    }
}
