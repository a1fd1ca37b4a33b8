package io.penstock.internal.engine;

import io.penstock.internal.group.Group;
import io.penstock.internal.support.LoopClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.jspecify.annotations.Nullable;

/** Ends the engine in order: first the waiting commits go out, then the leave. Owned by the engine thread. */
final class EngineShutdown {

    /** Brokers expire fetch sessions by themselves, so closing them is not worth a longer wait. */
    private static final long SESSION_CLOSE_MS = 200;

    /** Even a close with no time at all gives the leave a chance, or the group would wait a session timeout. */
    private static final long SHORTEST_MS = 100;

    private final LoopClock clock;
    private final @Nullable Group group;
    private final long deadline;
    private final long commitDeadline;
    private final long sessionDeadline;
    private final CompletableFuture<Void> sessionsClosed;
    private final CompletableFuture<Void> leaving;

    EngineShutdown(EngineSteps steps, LoopClock clock, Duration timeout, GroupMembershipOperation operation) {
        Group member = steps.group;
        this.clock = clock;
        this.group = member;
        long availableMs = Math.max(SHORTEST_MS, clock.after(timeout) - clock.now());
        this.deadline = clock.now() + availableMs;
        this.commitDeadline = clock.after(Engine.timeForCommits(Duration.ofMillis(availableMs)));
        this.sessionDeadline = clock.now() + SESSION_CLOSE_MS;
        this.sessionsClosed = steps.stopFetching();
        // Until the commits are settled it stays a full member, so that a join they wait for can complete.
        this.leaving = member == null
                ? CompletableFuture.completedFuture(null)
                : member.flushed().thenRun(() -> member.leaveForGood(operation));
    }

    /** Moves on to the leave when the commits have had their time, and says whether the engine may end. */
    boolean step() {
        if (group != null && !leaving.isDone() && clock.reached(commitDeadline)) {
            group.abandonCommits();
            clock.again();
            return false;
        }
        boolean left = leaving.isDone() && (group == null || group.hasLeft());
        return clock.reached(deadline) || (left && (sessionsClosed.isDone() || clock.reached(sessionDeadline)));
    }
}
