package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import io.penstock.listener.RecordInfo;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a listener's failures: every record that is given up, and a limited number of retries. Safe on any thread. */
final class FailureLog {

    private static final Logger LOG = LoggerFactory.getLogger(FailureLog.class);
    private static final String ATTEMPT = "[{}] Attempt {} at {} failed with {}; {}";

    private final String listenerId;
    private final LogBudget retryLines = new LogBudget(10);
    private final LogBudget batchLines = new LogBudget(3);
    private final LogBudget errorLines = new LogBudget(10);
    private final LogBudget giveUpTraces = new LogBudget(10);

    FailureLog(String listenerId) {
        this.listenerId = listenerId;
    }

    void batchFailed(Throwable error, ListenerStatus.ErrorSummary summary) {
        if (error instanceof Error ? errorLines.allowsLine() : batchLines.allowsLine()) {
            LOG.warn("[{}] A batch failed with {}; looking for its bad records", listenerId, summary);
        }
    }

    void failedDuringHandOver(RecordInfo record, ListenerStatus.ErrorSummary summary) {
        LOG.info("[{}] {} failed with {} during a hand-over, and stays unfinished", listenerId, record, summary);
    }

    void policyFailed(RecordInfo record, Throwable error) {
        if (errorLines.allowsLine() && LOG.isErrorEnabled()) {
            LOG.error(
                    "[{}] The failure policy failed for {}, so it is retried",
                    listenerId,
                    record,
                    Causes.printable(error));
        }
    }

    void judged(RecordInfo record, Throwable error, ListenerStatus.ErrorSummary summary, Verdict verdict, long now) {
        if (!LOG.isErrorEnabled()) {
            return;
        }
        int attempt = record.attempt();
        String next = describe(verdict, now);
        if (!(verdict instanceof Verdict.Retry)) {
            LOG.error(ATTEMPT, listenerId, attempt, record, summary, next, traceIf(giveUpTraces.allowsLine(), error));
        } else if (error instanceof Error && errorLines.allowsLine()) {
            LOG.error(ATTEMPT, listenerId, attempt, record, summary, next, Causes.printable(error));
        } else if (retryLines.allowsLine()) {
            LOG.warn(ATTEMPT, listenerId, attempt, record, summary, next, traceIf(attempt == 1, error));
        } else {
            LOG.debug(ATTEMPT, listenerId, attempt, record, summary, next);
        }
    }

    private static @Nullable Throwable traceIf(boolean wanted, Throwable error) {
        return wanted ? Causes.printable(error) : null;
    }

    private static String describe(Verdict verdict, long now) {
        if (verdict instanceof Verdict.Retry retry) {
            return retry.next().reason() == RecordHistory.Reason.HOLD
                    ? "holding the record without a retry"
                    : (retry.kept() ? "keeping it, since an outage may be to blame, and " : "") + "trying again in "
                            + TimeUnit.NANOSECONDS.toMillis(retry.next().until() - now) + " ms";
        }
        if (verdict instanceof Verdict.DeadLetter) {
            return "sending it to the dead-letter topic";
        }
        return verdict instanceof Verdict.Skip ? "skipping it" : "stopping the listener";
    }
}
