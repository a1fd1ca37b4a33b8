package io.penstock.internal.support;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Tells an engine step when it may try again: after a {@link GrowingDelay}, with jitter. Owned by the engine thread. */
public final class Backoff {

    private final LoopClock clock;
    private final GrowingDelay delay;
    private final long maxMs;
    private int failures;
    private long delayMs;
    private long dueAt;

    public Backoff(LoopClock clock, long initialMs, long maxMs) {
        this.clock = clock;
        this.delay = GrowingDelay.doubling(Duration.ofMillis(initialMs), Duration.ofMillis(maxMs));
        this.maxMs = maxMs;
    }

    public void fail() {
        if (!isAtItsLongest()) {
            failures++;
            delayMs = delay.after(failures).toMillis();
        }
        holdFor((long) (delayMs * ThreadLocalRandom.current().nextDouble(0.8, 1.2)));
    }

    public void holdFor(long millis) {
        dueAt = clock.now() + millis;
        clock.wakeAt(dueAt);
    }

    public void reset() {
        failures = 0;
        delayMs = 0;
        dueAt = 0;
    }

    /** Whether so many failures have come in a row that the wait has reached its limit. */
    public boolean isAtItsLongest() {
        return delayMs >= maxMs;
    }

    public boolean isDue() {
        return clock.reached(dueAt);
    }
}
