package io.penstock.internal.dispatch.partition;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.support.Causes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The hand-over of a member's partitions, at a revocation and at a stop: stop dispatch, wait for running calls, commit,
 * release. Partitions that are lost skip the commit.
 */
final class PartitionReleaser {

    private static final Logger LOG = LoggerFactory.getLogger(PartitionReleaser.class);

    // What callbacks and the commit get even when the wait for running calls has used all the time.
    private static final Duration LEAST_FOR_CALLBACKS = Duration.ofMillis(500);
    private static final Duration LEAST_FOR_COMMIT = Duration.ofMillis(2500);

    /** A listener may never acknowledge its last records, so a hand-over waits only while acknowledgments keep coming. */
    private static final long ACKNOWLEDGMENT_GAP_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final DispatchContext context;
    private final BoundedWaits waits;
    private final EarlierCalls earlierCalls;
    private final RebalanceCallbacks callbacks;
    private final ProgressCommitter committer;
    private final Duration handOverWait;
    private final Consumer<PartitionAssignment> onReleased;

    PartitionReleaser(
            ListenerServices services,
            ProgressCommitter committer,
            Duration handOverWait,
            Consumer<PartitionAssignment> onReleased) {
        context = services.context();
        waits = services.waits();
        earlierCalls = services.earlierCalls();
        callbacks = services.callbacks();
        this.committer = committer;
        this.handOverWait = handOverWait;
        this.onReleased = onReleased;
    }

    /** Also waits for those that are leaving already. */
    CompletableFuture<Void> handOver(List<PartitionAssignment> assignments, Duration wait) {
        long deadline = waits.deadlineAfter(wait);
        CompletableFuture<Void> left = new CompletableFuture<>();
        List<PartitionAssignment> leaving = beginLeaving(assignments, left);
        List<PartitionWork> works = PartitionAssignment.works(leaving);
        CompletableFuture<Void> quiet = BoundedWaits.all(leaving.stream()
                .flatMap(each -> Stream.of(earlierCalls.ended(each.partition()), each.positionSettled())));
        waits.within(CompletableFuture.allOf(quiet, earlierCalls.drain(works, deadline)), deadline)
                .thenRun(() -> earlierCalls.abandonBusy(works, wait, true))
                .thenCompose(drained -> tellRevoked(leaving, deadline))
                .thenCompose(told -> waits.until(() -> works.stream().noneMatch(this::expectsAcknowledgment), deadline))
                .thenCompose(acknowledged -> commit(leaving, deadline))
                .whenComplete((committed, error) -> {
                    if (error != null) {
                        context.stopSwitch().die(Causes.unwrap(error));
                    }
                    release(leaving, false);
                    left.complete(null);
                });
        return BoundedWaits.all(assignments.stream().map(each -> requireNonNull(each.leaving())));
    }

    private static List<PartitionAssignment> beginLeaving(
            List<PartitionAssignment> assignments, CompletableFuture<Void> left) {
        List<PartitionAssignment> leaving =
                assignments.stream().filter(each -> each.leaving() == null).toList();
        leaving.forEach(each -> each.beginLeaving(left));
        return leaving;
    }

    private CompletableFuture<Void> tellRevoked(List<PartitionAssignment> assignments, long deadline) {
        CompletableFuture<Void> told = callbacks.revoked(toldOf(assignments));
        return CompletableFuture.allOf(waits.atMost(told, LEAST_FOR_CALLBACKS.toNanos()), waits.within(told, deadline));
    }

    private boolean expectsAcknowledgment(PartitionWork work) {
        long since = work.unacknowledgedSince();
        return since != Clock.NEVER && context.clock().nanos() - since < ACKNOWLEDGMENT_GAP_NANOS;
    }

    private CompletableFuture<Void> commit(List<PartitionAssignment> assignments, long deadline) {
        for (PartitionWork work : PartitionAssignment.works(assignments)) {
            long missing = work.unacknowledged();
            if (missing > 0) {
                context.tallies().add(Tally.ABANDONED, missing);
                LOG.warn(
                        "[{}] {} records of {} were not acknowledged, and will be delivered again",
                        context.id(),
                        missing,
                        work.partition());
            }
            work.close(false);
        }
        long nanos =
                Math.max(LEAST_FOR_COMMIT.toNanos(), deadline - context.clock().nanos());
        CompletableFuture<Void> committed = committer.commitLast(assignments, Duration.ofNanos(nanos));
        // A stop cuts the longer time of a revocation short.
        return waits.within(committed, deadline)
                .thenCompose(waited -> waits.atMost(committed, LEAST_FOR_COMMIT.toNanos()));
    }

    /** Another member may own these already. Running calls go on, and whoever gets a partition here waits for them. */
    void lose(List<PartitionAssignment> assignments) {
        List<PartitionAssignment> leaving = beginLeaving(assignments, CompletableFuture.completedFuture(null));
        int running = PartitionAssignment.works(assignments).stream()
                .mapToInt(PartitionWork::busy)
                .sum();
        if (running > 0) {
            context.tallies().add(Tally.ABANDONED, running);
            LOG.warn(
                    "[{}] Lost {} with {} records running, which the next owner may run at the same time",
                    context.id(),
                    PartitionAssignment.partitions(assignments),
                    running);
        }
        // One slow call must not keep the other partitions from starting again.
        List<PartitionAssignment> idle = new ArrayList<>();
        for (PartitionAssignment assignment : leaving) {
            PartitionWork work = assignment.work();
            if (work != null && work.busy() > 0) {
                endLost(List.of(assignment));
            } else {
                idle.add(assignment);
            }
        }
        endLost(idle);
        assignments.forEach(each -> earlierCalls.occupy(each.partition(), requireNonNull(each.leaving())));
        release(leaving, true);
    }

    private void endLost(List<PartitionAssignment> assignments) {
        CompletableFuture<Void> told = earlierCalls
                .discard(PartitionAssignment.works(assignments), handOverWait, false)
                .thenCompose(
                        idle -> waits.within(callbacks.lost(toldOf(assignments)), waits.deadlineAfter(handOverWait)));
        assignments.forEach(each -> earlierCalls.occupy(each.partition(), told));
    }

    private static Set<TopicPartition> toldOf(List<PartitionAssignment> assignments) {
        return PartitionAssignment.partitions(
                assignments.stream().filter(PartitionAssignment::wasTold).toList());
    }

    private void release(List<PartitionAssignment> assignments, boolean lost) {
        assignments.forEach(onReleased.andThen(PartitionAssignment::end));
        if (!assignments.isEmpty()) {
            context.events().revoked(PartitionAssignment.partitions(assignments), lost);
        }
    }
}
