package io.penstock.internal.dispatch.failure;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the policy and the circuit breaker together, and logs each verdict. Safe on any thread; may run user code. */
public final class FailureJudge {

    private static final Logger LOG = LoggerFactory.getLogger(FailureJudge.class);

    private final String listenerId;
    private final ConfiguredPolicy configured;
    private final FailurePolicy policy;
    private final CircuitBreaker breaker;
    private final LogBudget retryLines = new LogBudget(10);
    private final LogBudget batchLines = new LogBudget(3);
    private final LogBudget errorLines = new LogBudget(10);
    private final LogBudget giveUpTraces = new LogBudget(10);

    public FailureJudge(DispatchSettings settings, @Nullable FailurePolicy custom) {
        listenerId = settings.id();
        configured = new ConfiguredPolicy(settings.onFailure(), settings.retry());
        policy = custom == null ? configured : custom;
        breaker = new CircuitBreaker(listenerId, settings.breaker());
    }

    public void succeeded() {
        breaker.succeeded();
    }

    public boolean isBreakerOpen() {
        return breaker.isOpen();
    }

    public FailurePolicy.Decision judge(RecordInfo record, Throwable error) {
        boolean permanent = error instanceof UnbindableRecordException || configured.isNeverRetried(error);
        FailurePolicy.Decision decision = ask(new FailurePolicy.Failure(listenerId, record, error, permanent));
        boolean givesUp = decision.action() == OnFailure.DEAD_LETTER || decision.action() == OnFailure.SKIP;
        if (givesUp && !permanent && !breaker.mayGiveUp(System.nanoTime())) {
            decision = FailurePolicy.Decision.retryAfter(configured.delayAfter(record.attempt()));
        }
        log(record, error, decision);
        return decision;
    }

    /** Nothing is decided until the bad records have failed alone. */
    public void batchFailed(Throwable error) {
        if (error instanceof Error ? errorLines.allowsLine() : batchLines.allowsLine()) {
            LOG.warn(
                    "[{}] A batch failed with {}; looking for its bad records",
                    listenerId,
                    ListenerStatus.ErrorSummary.of(error));
        }
    }

    private FailurePolicy.Decision ask(FailurePolicy.Failure failure) {
        try {
            FailurePolicy.Decision decision = requireNonNull(policy.decide(failure), "The policy returned null");
            return decision.delay().compareTo(ConfiguredPolicy.HOLD) > 0
                    ? new FailurePolicy.Decision(decision.action(), ConfiguredPolicy.HOLD)
                    : decision;
        } catch (RuntimeException e) {
            if (errorLines.allowsLine()) {
                LOG.error("[{}] The failure policy failed for {}, so it is retried", listenerId, failure.record(), e);
            }
            return FailurePolicy.Decision.retryAfter(
                    configured.delayAfter(failure.record().attempt()));
        }
    }

    private void log(RecordInfo record, Throwable error, FailurePolicy.Decision decision) {
        String line = "[{}] Attempt {} at {} failed with {}; {}";
        Object summary = ListenerStatus.ErrorSummary.of(error);
        String next = describe(decision);
        if (decision.action() != OnFailure.RETRY) {
            LOG.error(
                    line,
                    listenerId,
                    record.attempt(),
                    record,
                    summary,
                    next,
                    giveUpTraces.allowsLine() ? Causes.printable(error) : null);
        } else if (error instanceof Error && errorLines.allowsLine()) {
            LOG.error(line, listenerId, record.attempt(), record, summary, next, Causes.printable(error));
        } else if (retryLines.allowsLine()) {
            LOG.warn(
                    line,
                    listenerId,
                    record.attempt(),
                    record,
                    summary,
                    next,
                    record.attempt() == 1 ? Causes.printable(error) : null);
        } else {
            LOG.debug(line, listenerId, record.attempt(), record, summary, next);
        }
    }

    private static String describe(FailurePolicy.Decision decision) {
        return switch (decision.action()) {
            case RETRY ->
                decision.delay().equals(ConfiguredPolicy.HOLD)
                        ? "holding the record without a retry"
                        : "trying again in " + decision.delay().toMillis() + " ms";
            case DEAD_LETTER -> "sending it to the dead-letter topic";
            case SKIP -> "skipping it";
            case STOP -> "stopping the listener";
        };
    }
}
