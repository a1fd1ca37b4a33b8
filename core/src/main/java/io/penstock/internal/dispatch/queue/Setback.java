package io.penstock.internal.dispatch.queue;

import io.penstock.internal.support.GrowingDelay;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A partition has gone back to its last commit, and has not yet committed what it dropped. Going back begins new work, with
 * new clocks, so this is what shows a partition that does so again and again.
 *
 * @param since the first of those times
 * @param throughOffset a commit beyond this offset ends it
 */
public record Setback(long since, int times, long throughOffset, String cause) {

    private static final GrowingDelay PAUSES = GrowingDelay.doubling(Duration.ofMillis(20), Duration.ofSeconds(5));

    public static Setback after(@Nullable Setback earlier, long now, long throughOffset, String cause) {
        return earlier == null
                ? new Setback(now, 1, throughOffset, cause)
                : new Setback(earlier.since, earlier.times + 1, Math.max(earlier.throughOffset, throughOffset), cause);
    }

    /** How long the partition rests before it tries again. */
    public Duration pause() {
        return PAUSES.after(times);
    }
}
