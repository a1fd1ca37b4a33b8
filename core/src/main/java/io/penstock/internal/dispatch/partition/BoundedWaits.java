package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Waits that end at their deadline at the latest, or when a stop has run out of time. */
public final class BoundedWaits {

    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Clock clock;
    private final Timers control;
    private final Set<CompletableFuture<Void>> waits = new LinkedHashSet<>();
    private boolean outOfTime;

    public BoundedWaits(Clock clock, Timers control) {
        this.clock = clock;
        this.control = control;
    }

    public static CompletableFuture<Void> all(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    long deadlineAfter(Duration wait) {
        return clock.nanos() + wait.toNanos();
    }

    /** Completes normally when the other future has completed, on any thread and in any way, or when the time is up. */
    @SuppressWarnings("CollectionUndefinedEquality") // These futures are our own, and compare by identity.
    CompletableFuture<Void> within(CompletableFuture<?> other, long deadline) {
        CompletableFuture<Void> wait = atMost(other, outOfTime ? 0 : deadline - clock.nanos());
        waits.add(wait);
        return wait.thenRun(() -> waits.remove(wait));
    }

    /** As {@link #within}, but a stop does not cut it short. */
    public CompletableFuture<Void> atMost(CompletableFuture<?> other, long nanos) {
        CompletableFuture<Void> wait = new CompletableFuture<>();
        Timers.Timer timer = control.after(nanos, () -> wait.complete(null));
        other.whenCompleteAsync((result, error) -> wait.complete(null), control);
        wait.thenRun(timer::cancel);
        return wait;
    }

    CompletableFuture<Void> until(BooleanSupplier condition, long deadline) {
        CompletableFuture<Void> met = new CompletableFuture<>();
        CompletableFuture<Void> wait = within(met, deadline);
        recheck(condition, met, wait);
        return wait;
    }

    private void recheck(BooleanSupplier condition, CompletableFuture<Void> met, CompletableFuture<Void> wait) {
        if (condition.getAsBoolean()) {
            met.complete(null);
        } else if (!wait.isDone()) {
            control.after(RECHECK_NANOS, () -> recheck(condition, met, wait));
        }
    }

    /** The shutdown wait is over, so no wait lasts any longer. */
    public void runOutOfTime() {
        outOfTime = true;
        List.copyOf(waits).forEach(wait -> wait.complete(null));
    }
}
