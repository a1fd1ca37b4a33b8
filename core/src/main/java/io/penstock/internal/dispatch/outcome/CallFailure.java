package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.queue.QueuedRecord;
import org.jspecify.annotations.Nullable;

/**
 * A failed call, with all that is slow or runs user code worked out before the lock is taken.
 *
 * @param culprit the record at fault, or null if it is some record of a batch
 * @param verdict null for a batch, and for a record whose fate no longer lies with the policy
 */
public record CallFailure(
        ListenerStatus.ErrorSummary error,
        long beganAt,
        @Nullable QueuedRecord culprit,
        @Nullable Verdict verdict) {}
