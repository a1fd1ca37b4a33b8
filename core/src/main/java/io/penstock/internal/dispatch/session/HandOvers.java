package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends claims, for all of a listener's members, and remembers which partitions still have calls of an earlier claim
 * running. Owned by the control thread, on which its futures complete.
 */
final class HandOvers {

    private static final Logger LOG = LoggerFactory.getLogger(HandOvers.class);
    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** A listener may never acknowledge its last records, so a hand-over waits only while acknowledgments keep coming. */
    private static final long ACKNOWLEDGMENT_GAP_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final ListenerContext context;
    private final Map<TopicPartition, CompletableFuture<Void>> occupied = new HashMap<>();
    private final Set<Runnable> waits = new HashSet<>();
    private boolean outOfTime;

    HandOvers(ListenerContext context) {
        this.context = context;
    }

    /** Completes when nothing of the partition's earlier claims is running. */
    CompletableFuture<Void> vacated(TopicPartition partition) {
        return occupied.getOrDefault(partition, CompletableFuture.completedFuture(null));
    }

    void occupy(TopicPartition partition, CompletableFuture<Void> until) {
        CompletableFuture<Void> both = CompletableFuture.allOf(vacated(partition), until);
        occupied.put(partition, both);
        both.thenRun(() -> occupied.remove(partition, both));
    }

    /** Stops dispatch, and waits for the running calls of these claims and of those before them. */
    CompletableFuture<Void> drain(List<Claim> claims, long deadline) {
        CompletableFuture<Void> idle =
                Futures.all(claims.stream().flatMap(claim -> Stream.of(claim.retire(), vacated(claim.partition()))));
        return within(idle, deadline);
    }

    CompletableFuture<Void> awaitAcknowledgments(List<Claim> claims, long deadline) {
        return recheck(
                () -> claims.stream().noneMatch(claim -> claim.expectsAcknowledgment(ACKNOWLEDGMENT_GAP_NANOS)),
                deadline);
    }

    /** Interrupts and closes the claims that are still busy. Their partitions stay occupied until those calls return. */
    void abandonBusy(List<Claim> claims, Duration wait, boolean count) {
        for (Claim claim : claims) {
            int running = claim.busy() == 0 ? 0 : claim.close(true);
            if (running > 0) {
                LOG.warn(
                        "[{}] Gave up waiting for {} records of {}. Their calls are interrupted, and the records will be "
                                + "delivered again, perhaps while those calls still run",
                        context.settings().id(),
                        running,
                        claim.partition());
                context.controls().add(Tally.ABANDONED, count ? running : 0);
                occupy(claim.partition(), recheck(() -> !claim.isRunning(), System.nanoTime() + wait.toNanos()));
            }
        }
    }

    /** Ends claims whose results nobody will commit, and keeps their successors waiting meanwhile. */
    CompletableFuture<Void> discard(List<Claim> claims, Duration wait, boolean count) {
        CompletableFuture<Void> ended = drain(claims, System.nanoTime() + wait.toNanos())
                .thenRun(() -> {
                    abandonBusy(claims, Duration.ZERO, count);
                    claims.forEach(claim -> claim.close(false));
                });
        claims.forEach(claim -> occupy(claim.partition(), ended));
        return ended;
    }

    /** Completes when the other future does, or at the deadline, or when a stop has run out of time. */
    CompletableFuture<Void> within(CompletableFuture<?> other, long deadline) {
        CompletableFuture<Void> wait = new CompletableFuture<>();
        Runnable end = () -> wait.complete(null);
        Future<?> timer = context.control().after(outOfTime ? 0 : deadline - System.nanoTime(), end);
        waits.add(end);
        other.whenCompleteAsync((result, error) -> wait.complete(null), context.control());
        return wait.thenRun(() -> {
            timer.cancel(false);
            waits.remove(end);
        });
    }

    private CompletableFuture<Void> recheck(BooleanSupplier condition, long deadline) {
        CompletableFuture<Void> met = new CompletableFuture<>();
        CompletableFuture<Void> wait = within(met, deadline);
        recheck(condition, met, wait);
        return wait;
    }

    private void recheck(BooleanSupplier condition, CompletableFuture<Void> met, CompletableFuture<Void> wait) {
        if (condition.getAsBoolean()) {
            met.complete(null);
        } else if (!wait.isDone()) {
            context.control().after(RECHECK_NANOS, () -> recheck(condition, met, wait));
        }
    }

    /** Completes when every earlier claim has ended. */
    CompletableFuture<Void> allVacated() {
        return Futures.all(occupied.values().stream());
    }

    /** The shutdown wait is over, so no wait lasts any longer. */
    void runOutOfTime() {
        outOfTime = true;
        List.copyOf(waits).forEach(Runnable::run);
    }
}
