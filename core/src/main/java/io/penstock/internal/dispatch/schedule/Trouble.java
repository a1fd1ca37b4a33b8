package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.produce.Diagnosis;
import io.penstock.listener.OnFailure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The history of a record that did not simply succeed. */
final class Trouble {

    final long firstAttemptAt;
    int failures;
    ListenerStatus.@Nullable ErrorSummary lastError;

    /** The largest batch that it may be part of. Halved by each failure, until the bad records fail alone. */
    int batchLimit = Integer.MAX_VALUE;

    @Nullable
    Future<?> timer;

    @Nullable
    Suspension suspension;

    /** Set once it is to become a dead letter. */
    @Nullable
    Diagnosis diagnosis;

    int failedSends;

    /** Set once an operator has given it up. */
    @Nullable
    Order order;

    /**
     * An operator's request.
     *
     * @param action skip or dead-letter
     */
    record Order(OnFailure action, CompletableFuture<Void> done) {}

    Trouble(long firstAttemptAt) {
        this.firstAttemptAt = firstAttemptAt;
    }

    void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }
}
