package io.penstock.internal.support;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Tells the steps the time, and learns from their questions when the loop must run next. Owned by the engine thread.
 */
public final class LoopClock {

    public static final long NEVER = Long.MAX_VALUE;

    private static final long SLACK_MS = 600;
    private static final long ORIGIN = System.nanoTime();
    private static final long LONGEST_WAIT_MS = Duration.ofDays(365 * 100L).toMillis();

    private long now;
    private long wakeAt = NEVER;

    /** Monotonic, never negative, and safe on any thread. */
    public static long systemMillis() {
        return (System.nanoTime() - ORIGIN) / 1_000_000;
    }

    public void set(long millis) {
        now = millis;
    }

    /** Forgets the wishes so far: the steps are about to see all that has happened, and ask anew. */
    public void stepsBegin() {
        wakeAt = NEVER;
    }

    public long now() {
        return now;
    }

    /** The time at which this wait ends. It does not overflow, even if a user has configured a huge timeout. */
    public long after(Duration wait) {
        return now + Math.min(TimeUnit.MILLISECONDS.convert(wait), LONGEST_WAIT_MS);
    }

    /** Whether the time has come. If not, the loop will run again when it has. */
    public boolean reached(long time) {
        if (now >= time) {
            return true;
        }
        wakeAt(time);
        return false;
    }

    /**
     * As {@link #reached}, for work that can wait a little longer. An engine wakes for its fetches anyway, and
     * such work goes along with those, since waking costs more than the work.
     */
    public boolean reachedAbout(long time) {
        if (now < time) {
            wakeAbout(time);
        }
        return now >= time;
    }

    public void wakeAbout(long time) {
        wakeAt(time + SLACK_MS);
    }

    public void wakeAt(long time) {
        wakeAt = Math.min(wakeAt, time);
    }

    /** Asks for another round at once, because something changed that an earlier step may care about. */
    public void again() {
        wakeAt = now;
    }

    public long millisUntilWake(long from) {
        return Math.max(0, Math.min(wakeAt - from, Integer.MAX_VALUE));
    }
}
