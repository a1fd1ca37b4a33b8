package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.offsets.OffsetTracker;
import io.penstock.internal.record.BadBatchException;
import io.penstock.internal.subscription.PartitionFeed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A claim as an operator sees it.
 *
 * @param problems what is being retried, apart from listener calls
 */
public record ClaimReport(ListenerStatus.Partition partition, int unfinished, List<String> problems) {

    static ClaimReport of(Claim claim, String clientId) {
        PartitionFeed feed = claim.feed();
        OffsetTracker tracker = claim.tracker;
        long end = claim.source.endOffset();
        long lag = end < 0 ? -1 : Math.max(0, end - tracker.decodedOffset()) + tracker.openCount();
        List<String> problems = new ArrayList<>();
        if (claim.source.corruption() != null) {
            problems.add(
                    ListenerStatus.ErrorSummary.of(claim.source.corruption()).message());
        }
        if (claim.unsentLetter != null) {
            problems.add(claim.letterProblem);
        }
        ListenerStatus.Partition partition = new ListenerStatus.Partition(
                claim.partition(),
                clientId,
                claim.committed(),
                tracker.finishedOffset(),
                feed.logStartOffset(),
                end,
                lag,
                pauseReason(claim),
                oldest(claim, System.nanoTime()),
                claim.scheduler.watch.stalls().containsKey(claim.partition()));
        return new ClaimReport(partition, tracker.openCount(), problems);
    }

    private static ListenerStatus.@Nullable PauseReason pauseReason(Claim claim) {
        if (claim.paused) {
            return ListenerStatus.PauseReason.USER;
        }
        if (!claim.isOpen()) {
            return ListenerStatus.PauseReason.REBALANCE;
        }
        if (claim.source.corruption() != null) {
            return ListenerStatus.PauseReason.CORRUPT_BATCH;
        }
        boolean waiting = claim.memory.troubled().stream().anyMatch(task -> task.state == Task.BACKING_OFF);
        if (waiting && claim.scheduler.context.isBreakerOpen()) {
            return ListenerStatus.PauseReason.CIRCUIT_BREAKER;
        }
        if (waiting && claim.backlog instanceof PartitionOrder) {
            return ListenerStatus.PauseReason.RETRY;
        }
        if (claim.backlog.isTooFarAhead()) {
            return ListenerStatus.PauseReason.TOO_FAR_AHEAD;
        }
        return claim.shed || !claim.memory.hasRoom() ? ListenerStatus.PauseReason.BUFFER_FULL : null;
    }

    private static ListenerStatus.@Nullable Unfinished oldest(Claim claim, long now) {
        if (claim.acknowledgments.areMissing()) {
            return unacknowledged(claim, now);
        }
        Task task = claim.tracker.openCount() == 0 ? null : claim.memory.find(claim.tracker.finishedOffset());
        if (task == null) {
            return claim.awaitsOpening() ? claim.scheduler.watch.stalls().get(claim.partition()) : corrupt(claim, now);
        }
        long since = now;
        if (task.trouble != null) {
            since = task.trouble.firstAttemptAt;
        } else if (task.state == Task.RUNNING) {
            for (Run run : claim.scheduler.runs) {
                if (run.active && run.current().contains(task)) {
                    since = run.progressAt;
                }
            }
        }
        return describe(task, now - since);
    }

    static ListenerStatus.Unfinished describe(Task task, long nanosSinceFirstAttempt) {
        long timestamp = task.chunk.block.timestamp(task.index);
        Duration tried = Duration.ofNanos(Math.max(0, nanosSinceFirstAttempt));
        boolean calling = task.state == Task.RUNNING || task.state == Task.SUSPENDED;
        return new ListenerStatus.Unfinished(
                task.offset,
                timestamp < 0 ? tried : Duration.ofMillis(Math.max(0, System.currentTimeMillis() - timestamp)),
                tried,
                calling ? task.attempt() : task.attempt() - 1,
                task.trouble == null ? null : task.trouble.lastError);
    }

    static ListenerStatus.Unfinished unopened(Claim claim, long now) {
        Duration waited = Duration.ofNanos(now - claim.createdAt);
        ListenerStatus.ErrorSummary cause = new ListenerStatus.ErrorSummary(
                "Not started", "a rebalance listener, or a call from before a seek or a rebalance, has not returned");
        return new ListenerStatus.Unfinished(claim.tracker.finishedOffset(), waited, waited, 0, cause);
    }

    /** Its timestamp has gone with its bytes. */
    static ListenerStatus.Unfinished unacknowledged(Claim claim, long now) {
        Duration waited = Duration.ofNanos(now - claim.acknowledgments.missingSince());
        return new ListenerStatus.Unfinished(claim.tracker.finishedOffset(), waited, waited, 1, null);
    }

    static ListenerStatus.@Nullable Unfinished corrupt(Claim claim, long now) {
        BadBatchException error = claim.source.corruption();
        Duration waited = Duration.ofNanos(now - claim.source.corruptSince());
        return error == null
                ? null
                : new ListenerStatus.Unfinished(
                        error.offset(), waited, waited, 0, ListenerStatus.ErrorSummary.of(error));
    }
}
