package io.penstock.internal.engine;

import io.penstock.internal.group.Group;
import io.penstock.internal.support.LoopClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.jspecify.annotations.Nullable;

/** An orderly end: the waiting commits, then the leave. Owned by the engine thread. */
final class Shutdown {

    /** Closing fetch sessions is a courtesy, and not worth a longer wait. */
    private static final long SESSION_CLOSE_MS = 200;

    private final LoopClock clock;
    private final @Nullable Group group;
    private final long deadline;
    private final long sessionDeadline;
    private final CompletableFuture<Void> sessionsClosed;
    private final CompletableFuture<Void> leaving;

    Shutdown(Steps steps, LoopClock clock, Duration timeout, GroupMembershipOperation operation) {
        Group member = steps.group;
        this.clock = clock;
        this.group = member;
        this.deadline = clock.after(timeout);
        this.sessionDeadline = clock.now() + SESSION_CLOSE_MS;
        this.sessionsClosed = steps.stopFetching();
        // Until the commits are settled it stays a full member, so that a join they wait for can complete.
        this.leaving = member == null
                ? CompletableFuture.completedFuture(null)
                : member.flushed().thenRun(() -> member.leaveForGood(operation));
    }

    boolean isOver() {
        boolean left = leaving.isDone() && (group == null || group.hasLeft());
        return clock.reached(deadline) || (left && (sessionsClosed.isDone() || clock.reached(sessionDeadline)));
    }
}
