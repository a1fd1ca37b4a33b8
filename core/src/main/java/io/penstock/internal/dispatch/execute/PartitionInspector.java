package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.progress.ParkedKeys;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.dispatch.queue.Setback;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.record.BadBatchException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Looks at one scheduler's partitions, and says what is unfinished, what is stalled, and why. It changes nothing. */
final class PartitionInspector {

    private static final ListenerStatus.ErrorSummary NOT_STARTED = new ListenerStatus.ErrorSummary(
            "Not started", "a rebalance listener, or a call from before a seek or a rebalance, has not returned");
    private static final ListenerStatus.ErrorSummary STARVING =
            new ListenerStatus.ErrorSummary("No room", "calls for other partitions hold all of max-buffered-bytes");
    private static final ListenerStatus.ErrorSummary TOO_MANY_KEYS = new ListenerStatus.ErrorSummary(
            "Too many stuck keys",
            "more than " + ParkedKeys.LIMIT + " keys are stuck, so the other keys wait until one of them moves");
    private static final ListenerStatus.ErrorSummary CROWDED = new ListenerStatus.ErrorSummary(
            "Too much unfinished",
            "its unfinished records fill its part of max-buffered-bytes or the commit metadata, so the others wait");

    /** An abort at a rebalance is made up for sooner than this. */
    private static final long SLOW_STORE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Scheduler scheduler;
    private final Clock clock;
    private final long stallNanos;

    PartitionInspector(Scheduler scheduler) {
        this.scheduler = scheduler;
        clock = scheduler.context().clock();
        stallNanos = scheduler.context().settings().stallTimeout().toNanos();
    }

    /** The lowest record that has been unfinished for the stall timeout, or what else has held the partition that long. */
    ListenerStatus.@Nullable Unfinished findStall(PartitionPipeline pipeline, long now) {
        PartitionQueue queue = pipeline.queue();
        long before = now - stallNanos;
        if (queue.outbox().triedSince() <= before) {
            return unstored(queue, now);
        }
        if (!queue.isPaused() && queue.acknowledgments().missingSince() <= before) {
            return unacknowledged(queue, now);
        }
        for (RecordHistory history : queue.histories().all()) {
            QueuedRecord record = queue.histories().recordOf(history);
            // A retry that a user's pause holds back is not stuck.
            boolean working = record != null && (record.isInCall() || record.isBeingSent());
            if (history.stallsFrom() <= before && (working || !queue.isPaused())) {
                return describe(history, record, now);
            }
        }
        return queue.isPaused() ? null : findObstacle(pipeline, before, now);
    }

    /** What has kept the partition from going on since before this time, other than one of its records. */
    private ListenerStatus.@Nullable Unfinished findObstacle(PartitionPipeline pipeline, long before, long now) {
        PartitionQueue queue = pipeline.queue();
        BadBatchException corruption = pipeline.reader().corruption();
        Setback setback = queue.outbox().setback();
        if (setback != null && setback.times() > 1 && setback.since() <= before) {
            return waiting(
                    firstUnfinished(queue),
                    now - setback.since(),
                    setback.times(),
                    new ListenerStatus.ErrorSummary("Not stored", describe(queue, setback)));
        }
        if (queue.isHeldBack() && pipeline.createdAt() <= before) {
            return waiting(queue.finishedOffset(), now - pipeline.createdAt(), 0, NOT_STARTED);
        }
        if (corruption != null && pipeline.reader().corruptSince() <= before) {
            long nanos = now - pipeline.reader().corruptSince();
            return waiting(corruption.offset(), nanos, 0, ListenerStatus.ErrorSummary.of(corruption));
        }
        if (pipeline.starvedInVainSince() <= before) {
            return waiting(queue.finishedOffset(), now - pipeline.starvingSince(), 0, STARVING);
        }
        return pipeline.crowdedSince() <= before
                ? waiting(queue.finishedOffset(), now - pipeline.crowdedSince(), 0, crowding(queue))
                : null;
    }

    private static ListenerStatus.ErrorSummary crowding(PartitionQueue queue) {
        return queue.histories().size() > ParkedKeys.LIMIT ? TOO_MANY_KEYS : CROWDED;
    }

    /** A call that never returns stays in sight after its partition has gone, since it still holds a thread. */
    Map<TopicPartition, ListenerStatus.Unfinished> findAbandonedCalls(long now) {
        Map<TopicPartition, ListenerStatus.Unfinished> found = new HashMap<>();
        for (CallRun run : scheduler.runs().active()) {
            if (run.currentCallSeenAt() <= now - stallNanos) {
                run.current().stream()
                        .filter(delivery -> delivery.queue().isClosed())
                        .forEach(delivery -> found.putIfAbsent(
                                delivery.queue().partition(),
                                describe(delivery.record(), run.currentCallSeenAt(), now)));
            }
        }
        return found;
    }

    PartitionReport report(PartitionPipeline pipeline, String clientId, long committed, boolean stalled) {
        PartitionQueue queue = pipeline.queue();
        FeedReader reader = pipeline.reader();
        long now = clock.nanos();
        long end = reader.highWatermark();
        long unfinished = queue.unfinishedCount() + queue.outbox().records();
        ListenerStatus.Partition partition = new ListenerStatus.Partition(
                queue.partition(),
                clientId,
                committed,
                firstUnfinished(queue),
                reader.logStartOffset(),
                end,
                end < 0 ? -1 : Math.max(0, end - queue.frontier()) + unfinished,
                pauseReason(pipeline),
                oldest(pipeline, now),
                stalled,
                queue.parkedKeyCount());
        RecordHistory first = queue.histories().at(queue.finishedOffset());
        RecordHistory.Wait wait = first == null ? null : first.waiting();
        long waitNanos =
                wait == null || wait.reason() == RecordHistory.Reason.HOLD ? 0 : Math.max(0, wait.until() - now);
        return new PartitionReport(partition, unfinished, problems(pipeline, now), Duration.ofNanos(waitNanos));
    }

    private static List<String> problems(PartitionPipeline pipeline, long now) {
        PartitionQueue queue = pipeline.queue();
        List<String> problems = new ArrayList<>();
        BadBatchException corruption = pipeline.reader().corruption();
        if (corruption != null) {
            problems.add(ListenerStatus.ErrorSummary.of(corruption).message());
        }
        if (queue.letterProblem() != null) {
            problems.add(queue.letterProblem());
        }
        Setback setback = queue.outbox().setback();
        if (setback != null && setback.times() > 1) {
            problems.add(describe(queue, setback));
        }
        if (hasUnstoredResults(queue, now)) {
            problems.add(whyUnstored(queue));
        }
        if (pipeline.crowdedSince() != Clock.NEVER) {
            problems.add("Partition " + queue.partition() + " waits: "
                    + crowding(queue).message());
        }
        return problems;
    }

    private ListenerStatus.@Nullable PauseReason pauseReason(PartitionPipeline pipeline) {
        PartitionQueue queue = pipeline.queue();
        if (queue.isPaused()) {
            return ListenerStatus.PauseReason.USER;
        }
        if (!queue.isOpen()) {
            return ListenerStatus.PauseReason.REBALANCE;
        }
        if (pipeline.reader().corruption() != null) {
            return ListenerStatus.PauseReason.CORRUPT_BATCH;
        }
        if (queue.outbox().isFull()) {
            return ListenerStatus.PauseReason.RESULTS_WAITING;
        }
        if (queue.histories().anyWaiting() && scheduler.context().breaker().isOpen()) {
            return ListenerStatus.PauseReason.CIRCUIT_BREAKER;
        }
        if (queue.isHeldByAWait()) {
            return ListenerStatus.PauseReason.RETRY;
        }
        if (queue.isTooFarAhead()) {
            return ListenerStatus.PauseReason.TOO_FAR_AHEAD;
        }
        return pipeline.relief().holdsReadingBack() || !queue.hasRoom() || queue.isFullOfFailures()
                ? ListenerStatus.PauseReason.BUFFER_FULL
                : null;
    }

    private ListenerStatus.@Nullable Unfinished oldest(PartitionPipeline pipeline, long now) {
        PartitionQueue queue = pipeline.queue();
        if (hasUnstoredResults(queue, now) || queue.outbox().triedSince() <= now - stallNanos) {
            return unstored(queue, now);
        }
        if (queue.acknowledgments().areMissing()) {
            return unacknowledged(queue, now);
        }
        long offset = queue.finishedOffset();
        RecordHistory history = queue.histories().at(offset);
        if (history != null) {
            return describe(history, queue.histories().recordOf(history), now);
        }
        QueuedRecord record = queue.unfinishedCount() == 0 ? null : queue.find(offset);
        boolean corrupt = record == null && pipeline.reader().corruption() != null;
        ListenerStatus.Unfinished obstacle = findObstacle(pipeline, corrupt ? now : now - stallNanos, now);
        return obstacle != null || record == null
                ? obstacle
                : describe(record, record.isInCall() ? callBeganAt(record) : now, now);
    }

    private long callBeganAt(QueuedRecord record) {
        return scheduler.runs().calling(delivery -> delivery.record() == record).stream()
                .mapToLong(CallRun::currentCallSeenAt)
                .findAny()
                .orElseGet(() -> scheduler.openCalls().beganAt(record));
    }

    private ListenerStatus.Unfinished describe(QueuedRecord record, long beganAt, long now) {
        Duration tried = Duration.ofNanos(Math.max(0, now - beganAt));
        int attempts = record.isInCall() ? record.attempt() : record.attempt() - 1;
        return new ListenerStatus.Unfinished(
                record.offset(), age(record.block().timestamp(record.index()), tried), tried, attempts, null);
    }

    private ListenerStatus.Unfinished describe(RecordHistory history, @Nullable QueuedRecord record, long now) {
        Duration tried = Duration.ofNanos(Math.max(0, now - history.firstAttemptAt()));
        int attempts = history.failures() + (record != null && record.isInCall() ? 1 : 0);
        return new ListenerStatus.Unfinished(
                history.offset(), age(history.timestamp(), tried), tried, attempts, history.lastError());
    }

    private Duration age(long timestamp, Duration ifUnknown) {
        return timestamp < 0 ? ifUnknown : Duration.ofMillis(Math.max(0, clock.wallMillis() - timestamp));
    }

    /** A record counts as finished only once the broker has its results. */
    private static long firstUnfinished(PartitionQueue queue) {
        return Math.min(queue.finishedOffset(), queue.outbox().lowestOffset());
    }

    private static boolean hasUnstoredResults(PartitionQueue queue, long now) {
        return queue.outbox().triedSince() <= now - SLOW_STORE_NANOS;
    }

    private static String describe(PartitionQueue queue, Setback setback) {
        return "Partition " + queue.partition() + " keeps going back to its last commit: " + setback.cause();
    }

    private static String whyUnstored(PartitionQueue queue) {
        return Objects.requireNonNullElse(
                queue.outbox().problem(), "Results are kept, because the broker has not answered for them");
    }

    private static ListenerStatus.Unfinished unstored(PartitionQueue queue, long now) {
        return waiting(
                firstUnfinished(queue),
                now - queue.outbox().triedSince(),
                1,
                new ListenerStatus.ErrorSummary("Not stored", whyUnstored(queue)));
    }

    /** Its timestamp has gone with its bytes. */
    private static ListenerStatus.Unfinished unacknowledged(PartitionQueue queue, long now) {
        return waiting(queue.finishedOffset(), now - queue.acknowledgments().missingSince(), 1, null);
    }

    private static ListenerStatus.Unfinished waiting(
            long offset, long nanos, int attempts, ListenerStatus.@Nullable ErrorSummary cause) {
        return new ListenerStatus.Unfinished(offset, Duration.ofNanos(nanos), Duration.ofNanos(nanos), attempts, cause);
    }
}
