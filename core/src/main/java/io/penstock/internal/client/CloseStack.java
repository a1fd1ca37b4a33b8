package io.penstock.internal.client;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** What a consumer must close, last opened first, whatever fails on the way. Owned by the caller's thread. */
final class CloseStack {

    private final ArrayDeque<AutoCloseable> open = new ArrayDeque<>();
    private @Nullable Throwable failure;

    <T extends AutoCloseable> T add(T resource) {
        open.push(resource);
        return resource;
    }

    /** Runs one step of closing, and keeps its failure for {@link #closeAll}. */
    void attempt(AutoCloseable step) {
        try {
            step.close();
        } catch (Exception | Error e) {
            if (failure == null) {
                failure = e;
            } else if (failure != e) {
                failure.addSuppressed(e);
            }
        }
    }

    /** Returns the first failure, with any others suppressed by it. */
    @Nullable
    Throwable closeAll() {
        while (!open.isEmpty()) {
            attempt(open.pop());
        }
        return failure;
    }
}
