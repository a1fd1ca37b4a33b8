package io.penstock.internal.dispatch;

import java.util.function.Consumer;

/** Ends one run of a listener, on purpose or because it cannot go on. Safe on any thread, and under any lock. */
public final class StopSwitch {

    private final Consumer<Throwable> onDeath;
    private volatile boolean halted;

    /** The consumer must not block, and may be called more than once. */
    public StopSwitch(Consumer<Throwable> onDeath) {
        this.onDeath = onDeath;
    }

    /** No call starts after this, but for those that a thread has taken already. */
    public void halt() {
        halted = true;
    }

    public boolean isHalted() {
        return halted;
    }

    public void die(Throwable cause) {
        halt();
        onDeath.accept(cause);
    }
}
