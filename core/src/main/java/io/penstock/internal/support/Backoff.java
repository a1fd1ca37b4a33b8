package io.penstock.internal.support;

import java.util.concurrent.ThreadLocalRandom;

/** A wait that doubles with each failure, with jitter. Owned by the engine thread. */
public final class Backoff {

    private final LoopClock clock;
    private final long initialMs;
    private final long maxMs;
    private long delayMs;
    private long dueAt;

    public Backoff(LoopClock clock, long initialMs, long maxMs) {
        this.clock = clock;
        this.initialMs = Math.min(initialMs, maxMs);
        this.maxMs = maxMs;
    }

    public void fail() {
        delayMs = delayMs == 0 ? initialMs : Math.min(maxMs, delayMs * 2);
        holdFor((long) (delayMs * ThreadLocalRandom.current().nextDouble(0.8, 1.2)));
    }

    public void holdFor(long millis) {
        dueAt = clock.now() + millis;
        clock.wakeAt(dueAt);
    }

    public void reset() {
        delayMs = 0;
        dueAt = 0;
    }

    /** Whether it has failed so often in a row that this is more than a passing hitch. */
    public boolean isAtItsLongest() {
        return delayMs >= maxMs;
    }

    public boolean isDue() {
        return clock.reached(dueAt);
    }
}
