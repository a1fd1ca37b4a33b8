package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.GrowingDelay;
import io.penstock.internal.support.LogBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a round of sending, one at a time and with growing pauses, until it succeeds. Owned by the control thread. */
final class Rounds {

    private static final Logger LOG = LoggerFactory.getLogger(Rounds.class);
    private static final GrowingDelay PAUSES = GrowingDelay.doubling(Duration.ofMillis(10), Duration.ofSeconds(2));

    /** Longer than a failover or a rebalance usually takes. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** A rebalance fails a round or two, which is no news. */
    private static final int QUIET_FAILURES = 2;

    private final DispatchContext context;
    private final Supplier<CompletableFuture<@Nullable String>> round;
    private final LogBudget lines = new LogBudget(1);
    private List<Waiter> waiters = new ArrayList<>();
    private CompletableFuture<?> current = CompletableFuture.completedFuture(null);
    private boolean busy;
    private int failures;
    private long failingSince;

    private record Waiter(CompletableFuture<Void> done, boolean patient) {}

    /** A round completes on the control thread, with null or with why it has failed. */
    Rounds(DispatchContext context, Supplier<CompletableFuture<@Nullable String>> round) {
        this.context = context;
        this.round = round;
    }

    /** Completes when a round that begins after now has succeeded. */
    CompletableFuture<Void> next() {
        return await(true);
    }

    /** As {@link #next}, but fails once rounds have been failing for a while, so that a hand-over need not outwait an outage. */
    CompletableFuture<Void> nextUnlessFailing() {
        return await(false);
    }

    private CompletableFuture<Void> await(boolean patient) {
        // Requests share a waiter, so that they do not pile up in an outage.
        if (patient && !waiters.isEmpty() && waiters.get(waiters.size() - 1).patient()) {
            return waiters.get(waiters.size() - 1).done();
        }
        Waiter waiter = new Waiter(new CompletableFuture<>(), patient);
        waiters.add(waiter);
        if (!busy) {
            begin();
        }
        return waiter.done();
    }

    boolean isFailing() {
        return failures > 0;
    }

    /** Completes when the round that is under way has ended, in any way. */
    CompletableFuture<?> current() {
        return current;
    }

    private void begin() {
        busy = true;
        List<Waiter> served = waiters;
        waiters = new ArrayList<>();
        current = round.get()
                .handleAsync(
                        (problem, error) -> {
                            if (error != null) {
                                context.stopSwitch().die(Causes.unwrap(error));
                            }
                            end(served, error == null ? problem : Causes.describe(error));
                            return null;
                        },
                        context.control());
    }

    private void end(List<Waiter> served, @Nullable String problem) {
        if (problem == null) {
            failures = 0;
            served.forEach(waiter -> waiter.done().complete(null));
            busy = false;
            if (!waiters.isEmpty()) {
                begin();
            }
            return;
        }
        long now = context.clock().nanos();
        failingSince = failures++ == 0 ? now : failingSince;
        if (failures > QUIET_FAILURES && lines.allowsLine()) {
            LOG.warn("[{}] {}", context.id(), problem);
        } else {
            LOG.debug("[{}] {}", context.id(), problem);
        }
        waiters.addAll(0, served);
        if (now - failingSince >= PATIENCE_NANOS) {
            List<Waiter> impatient =
                    waiters.stream().filter(waiter -> !waiter.patient()).toList();
            waiters.removeAll(impatient);
            impatient.forEach(waiter -> waiter.done().completeExceptionally(new KafkaException(problem)));
        }
        context.control().after(PAUSES.after(failures).toNanos(), this::begin);
    }
}
