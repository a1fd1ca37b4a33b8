package io.penstock.internal.group;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.util.function.IntSupplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * The back-off of requests to the coordinator. A cluster needs several seconds to replace a dead coordinator. A wait that
 * doubled meanwhile would be at its longest just when the successor is ready, so during a failover it stays short, and it
 * ends as soon as the coordinator has moved. Owned by the engine thread.
 */
final class FailoverBackoff {

    /** Trouble that lasts longer than this is an outage, in which the waits double as usual. */
    private static final long LONGEST_FAILOVER_MS = 30_000;

    private final LoopClock clock;
    private final Backoff backoff;
    private final IntSupplier coordinatorMoves;
    private final long shortestMs;
    private final long longestMs;
    private long failingSince = LoopClock.NEVER;
    private int seenMoves;

    FailoverBackoff(StepContext context, IntSupplier coordinatorMoves) {
        this.clock = context.clock();
        this.backoff = context.newBackoff();
        this.coordinatorMoves = coordinatorMoves;
        this.longestMs = context.config().getLong(ConsumerConfig.RETRY_BACKOFF_MAX_MS_CONFIG);
        this.shortestMs = Math.min(longestMs, context.config().getLong(ConsumerConfig.RETRY_BACKOFF_MS_CONFIG));
    }

    /** For a failure that says nothing about where the coordinator is. The wait doubles. */
    void fail() {
        backoff.fail();
        noteFailure();
    }

    /** For a coordinator that is gone, has moved or is still loading. */
    void failOver() {
        noteFailure();
        if (clock.now() - failingSince < LONGEST_FAILOVER_MS) {
            backoff.holdFor(shortestMs);
        } else {
            backoff.fail();
        }
    }

    void fail(boolean failingOver) {
        if (failingOver) {
            failOver();
        } else {
            fail();
        }
    }

    void holdFor(long millis) {
        backoff.holdFor(millis);
        noteFailure();
    }

    void reset() {
        backoff.reset();
        failingSince = LoopClock.NEVER;
    }

    boolean isDue() {
        if (seenMoves != coordinatorMoves.getAsInt()) {
            seenMoves = coordinatorMoves.getAsInt();
            backoff.reset();
        }
        return backoff.isDue();
    }

    /** Whether the failures have lasted for the longest back-off, after which they are reported as a problem. */
    boolean isLasting() {
        return clock.now() - failingSince >= longestMs;
    }

    private void noteFailure() {
        failingSince = Math.min(failingSince, clock.now());
    }
}
