package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.produce.Diagnosis;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A failed call, with all that is slow or runs user code worked out before the lock is taken.
 *
 * @param culprit the record at fault, or null if it is some record of a batch
 * @param decision null for a batch, and for a record whose fate no longer lies with the policy
 */
record FailedCall(
        Throwable error,
        ListenerStatus.ErrorSummary summary,
        @Nullable Task culprit,
        FailurePolicy.@Nullable Decision decision,
        @Nullable Diagnosis diagnosis) {

    private static final Logger LOG = LoggerFactory.getLogger(FailedCall.class);

    /** A call with many records has no {@code info}. */
    static FailedCall judge(
            ListenerContext context, Throwable error, @Nullable Task culprit, @Nullable RecordInfo info) {
        ListenerStatus.ErrorSummary summary = ListenerStatus.ErrorSummary.of(error);
        if (error instanceof VirtualMachineError && !(error instanceof StackOverflowError)) {
            // That says nothing about the record, so it must not be given up.
            context.die(error);
        }
        if (culprit == null || info == null) {
            context.judge.batchFailed(error);
        } else if (context.isHalted() || culprit.chunk.claim().retired) {
            LOG.info(
                    "[{}] {} failed with {} during a hand-over, and stays unfinished",
                    context.settings.id(),
                    info,
                    summary);
        } else if (culprit.trouble == null || culprit.trouble.order == null) {
            FailurePolicy.Decision decision = context.judge.judge(info, error);
            Diagnosis diagnosis = decision.action() == OnFailure.DEAD_LETTER ? Diagnosis.of(error) : null;
            return new FailedCall(error, summary, culprit, decision, diagnosis);
        }
        return new FailedCall(error, summary, culprit, null, null);
    }
}
