package io.penstock.internal.dispatch.session;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The hand-over of a member's partitions, at a revocation and at a stop: stop dispatch, wait for running calls, commit,
 * release. Owned by the control thread.
 */
final class Departures {

    private static final Logger LOG = LoggerFactory.getLogger(Departures.class);

    /** What callbacks and the commit get even when the wait for running calls has used all the time. */
    private static final Duration LEAST_FOR_CALLBACKS = Duration.ofMillis(500);

    private static final Duration LEAST_FOR_COMMIT = Duration.ofMillis(2500);

    private final Member member;
    private final ListenerContext context;
    private final HandOvers handOvers;
    private final Callbacks callbacks;

    Departures(Member member, ListenerContext context, HandOvers handOvers, Callbacks callbacks) {
        this.member = member;
        this.context = context;
        this.handOvers = handOvers;
        this.callbacks = callbacks;
    }

    /** Also waits for those that are leaving already. */
    CompletableFuture<Void> handOver(List<Tenure> tenures, Duration wait) {
        long deadline = System.nanoTime() + wait.toNanos();
        List<Tenure> starting =
                tenures.stream().filter(tenure -> tenure.leaving == null).toList();
        CompletableFuture<Void> left = new CompletableFuture<>();
        starting.forEach(tenure -> tenure.leaving = left);
        List<Claim> claims = Tenure.claims(starting);
        CompletableFuture<Void> earlier =
                Futures.all(starting.stream().map(tenure -> handOvers.vacated(tenure.partition)));
        handOvers
                .within(CompletableFuture.allOf(earlier, handOvers.drain(claims, deadline)), deadline)
                .thenRun(() -> handOvers.abandonBusy(claims, wait, true))
                .thenCompose(drained -> tellRevoked(starting, deadline))
                .thenCompose(told -> handOvers.awaitAcknowledgments(claims, deadline))
                .thenCompose(acknowledged -> commit(starting, claims, deadline))
                .whenComplete((committed, error) -> {
                    if (error != null) {
                        context.die(Futures.cause(error));
                    }
                    release(starting, false);
                    left.complete(null);
                });
        return Futures.all(tenures.stream().map(tenure -> requireNonNull(tenure.leaving)));
    }

    private CompletableFuture<Void> tellRevoked(List<Tenure> tenures, long deadline) {
        CompletableFuture<Void> told = callbacks.revoked(toldOf(tenures));
        CompletableFuture<Void> least = new CompletableFuture<>();
        told.thenRunAsync(() -> least.complete(null), context.control());
        context.control().after(LEAST_FOR_CALLBACKS.toNanos(), () -> least.complete(null));
        return CompletableFuture.allOf(least, handOvers.within(told, deadline));
    }

    private CompletableFuture<Void> commit(List<Tenure> tenures, List<Claim> claims, long deadline) {
        for (Claim claim : claims) {
            long missing = claim.unacknowledged();
            if (missing > 0) {
                context.controls().add(Tally.ABANDONED, missing);
                LOG.warn(
                        "[{}] {} records of {} were not acknowledged, and will be delivered again",
                        context.settings().id(),
                        missing,
                        claim.partition());
            }
            claim.close(false);
        }
        Duration timeout = Duration.ofNanos(Math.max(LEAST_FOR_COMMIT.toNanos(), deadline - System.nanoTime()));
        CompletableFuture<Void> committed = member.commits.commitLast(tenures, timeout);
        // A stop cuts the longer time of a revocation short.
        return handOvers.within(committed, deadline).thenCompose(waited -> {
            CompletableFuture<Void> last = committed.copy();
            context.control().after(LEAST_FOR_COMMIT.toNanos(), () -> last.complete(null));
            return last;
        });
    }

    /** Another member may own these already. Running calls go on, and whoever gets a partition here waits for them. */
    void lose(List<Tenure> tenures) {
        List<Tenure> starting =
                tenures.stream().filter(tenure -> tenure.leaving == null).toList();
        starting.forEach(tenure -> tenure.leaving = CompletableFuture.completedFuture(null));
        Tenure.claims(starting).forEach(Claim::retire);
        int running = Tenure.claims(tenures).stream().mapToInt(Claim::busy).sum();
        if (running > 0) {
            context.controls().add(Tally.ABANDONED, running);
            LOG.warn(
                    "[{}] Lost {} with {} records running, which the next owner may run at the same time",
                    context.settings().id(),
                    Tenure.partitions(tenures),
                    running);
        }
        // One slow call must not keep the other partitions from starting again.
        List<Tenure> idle = new ArrayList<>();
        for (Tenure tenure : starting) {
            Claim claim = tenure.claim;
            if (claim != null && claim.busy() > 0) {
                endLost(List.of(tenure));
            } else {
                idle.add(tenure);
            }
        }
        endLost(idle);
        tenures.forEach(tenure -> handOvers.occupy(tenure.partition, requireNonNull(tenure.leaving)));
        release(starting, true);
    }

    private void endLost(List<Tenure> tenures) {
        CompletableFuture<Void> told = handOvers
                .discard(Tenure.claims(tenures), member.handOverWait, false)
                .thenCompose(idle -> handOvers.within(
                        callbacks.lost(toldOf(tenures)), System.nanoTime() + member.handOverWait.toNanos()));
        tenures.forEach(tenure -> handOvers.occupy(tenure.partition, told));
    }

    private static Set<TopicPartition> toldOf(List<Tenure> tenures) {
        return Tenure.partitions(tenures.stream().filter(tenure -> tenure.told).toList());
    }

    private void release(List<Tenure> tenures, boolean lost) {
        tenures.forEach(tenure -> member.tenures.remove(tenure.partition, tenure));
        if (!tenures.isEmpty()) {
            context.publish(new DispatchEvent.Revoked(Tenure.partitions(tenures), lost));
        }
    }
}
