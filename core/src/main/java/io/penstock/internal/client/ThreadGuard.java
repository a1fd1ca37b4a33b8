package io.penstock.internal.client;

import java.util.ConcurrentModificationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets one thread at a time into a consumer, and refuses a second instead of making it wait. Safe on any thread. */
public final class ThreadGuard {

    private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
    private int depth;
    private boolean closed;

    public <T> T call(Supplier<T> action) {
        enter();
        try {
            if (closed) {
                throw new IllegalStateException("This consumer has already been closed.");
            }
            return action.get();
        } finally {
            exit();
        }
    }

    public void run(Runnable action) {
        call(() -> {
            action.run();
            return this;
        });
    }

    /** Runs the action unless closed. Callbacks inside it may still use the consumer. */
    public void close(Runnable action) {
        enter();
        try {
            if (!closed) {
                action.run();
            }
        } finally {
            closed = true;
            exit();
        }
    }

    private void enter() {
        Thread thread = Thread.currentThread();
        Thread inside = owner.compareAndExchange(null, thread);
        if (inside != null && inside != thread) {
            // The first sentence is KafkaConsumer's, because applications match on it.
            throw new ConcurrentModificationException(
                    "KafkaConsumer is not safe for multi-threaded access. Nor is PenstockConsumer: thread "
                            + thread.getName() + " called it while " + inside.getName() + " was inside");
        }
        depth++;
    }

    private void exit() {
        if (--depth == 0) {
            owner.set(null);
        }
    }
}
