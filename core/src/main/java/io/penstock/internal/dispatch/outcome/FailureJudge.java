package io.penstock.internal.dispatch.outcome;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.StopSwitch;
import io.penstock.internal.dispatch.StoppedByPolicyException;
import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.produce.TopicUnavailableException;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.support.Causes;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides what becomes of a failed call. It asks the policy, and overrules a give-up unless the fault is known to lie with
 * the record: by the exception, or because another call has succeeded since. Safe on any thread. It may run user code, so
 * it is never called under a lock.
 */
public final class FailureJudge {

    /** A user's policy does not say when its attempts are used up, so its waits count as planned for so many. */
    private static final int PLANNED_ATTEMPTS_OF_A_POLICY = 10;

    private final String listenerId;
    private final Clock clock;
    private final StopSwitch stopSwitch;
    private final CircuitBreaker breaker;
    private final ConfiguredPolicy configured;
    private final FailurePolicy policy;
    private final OutageCauses outageCauses;
    private final FailureLog log;
    private final int plannedAttempts;
    private final Duration longestWait;

    /** Without a policy of the user's, the settings decide. */
    public FailureJudge(
            DispatchSettings settings,
            @Nullable FailurePolicy usersPolicy,
            CircuitBreaker breaker,
            Clock clock,
            StopSwitch stopSwitch) {
        this.breaker = breaker;
        this.clock = clock;
        this.stopSwitch = stopSwitch;
        listenerId = settings.id();
        configured = new ConfiguredPolicy(settings.onFailure(), settings.retry(), clock);
        policy = usersPolicy == null ? configured : usersPolicy;
        plannedAttempts = usersPolicy == null ? settings.retry().maxAttempts() : PLANNED_ATTEMPTS_OF_A_POLICY;
        longestWait = usersPolicy == null ? settings.retry().maxDelay() : ConfiguredPolicy.HOLD;
        outageCauses = new OutageCauses(settings.breaker().outageOn());
        log = new FailureLog(listenerId);
    }

    /**
     * Judges one failed call.
     *
     * @param culprit the record at fault, if that is known
     */
    public CallFailure judge(Attempt attempt, @Nullable Delivery culprit, Throwable error) {
        ListenerStatus.ErrorSummary summary = ListenerStatus.ErrorSummary.of(error);
        if (error instanceof VirtualMachineError && !(error instanceof StackOverflowError)) {
            // That says nothing about the record, so it must not be given up.
            stopSwitch.die(error);
        }
        RecordInfo record = attempt.record();
        Verdict verdict = null;
        if (record == null || culprit == null) {
            log.batchFailed(error, summary);
            if (culprit == null && !isPermanent(error)) {
                breaker.failed(attempt.beganAt(), false, false);
            }
        } else if (stopSwitch.isHalted() || culprit.queue().isRetired()) {
            log.failedDuringHandOver(record, summary);
        } else if (culprit.record().request() == null) {
            verdict = decide(attempt, record, error);
            log.judged(record, error, summary, verdict, clock.nanos());
        }
        return new CallFailure(summary, attempt.beganAt(), culprit == null ? null : culprit.record(), verdict);
    }

    Verdict decide(Attempt attempt, RecordInfo record, Throwable error) {
        boolean permanent = isPermanent(error);
        boolean outage = error instanceof TopicUnavailableException
                || (!permanent && breaker.isEnabled() && outageCauses.isOutage(error));
        boolean proven = !outage && (!breaker.isEnabled() || breaker.hasSucceededSince(attempt.judgedFrom()));
        if (!permanent && !proven) {
            breaker.failed(attempt.beganAt(), record.attempt() > 1, outage);
        }
        FailurePolicy.Decision decision = ask(new FailurePolicy.Failure(listenerId, record, error, permanent));
        OnFailure action = decision.action();
        if (action == OnFailure.STOP) {
            return new Verdict.Stop(new StoppedByPolicyException(
                    "The failure policy stopped the listener at " + record + ", which failed with "
                            + ListenerStatus.ErrorSummary.of(error),
                    Causes.printable(error)));
        }
        if (action == OnFailure.RETRY) {
            return new Verdict.Retry(retryWait(record.attempt(), decision.delay(), !permanent && !proven), false);
        }
        if (outage || !(proven || mayGiveUpUnproven(attempt, action, error))) {
            Duration delay = configured.delayAfter(breaker.isOpen() ? 1 : record.attempt());
            return new Verdict.Retry(waitFor(RecordHistory.Reason.RETRY, delay, true), true);
        }
        return action == OnFailure.SKIP ? new Verdict.Skip() : new Verdict.DeadLetter(FailureDescription.of(error));
    }

    private boolean isPermanent(Throwable error) {
        return error instanceof UnbindableRecordException || configured.isNeverRetried(error);
    }

    private boolean mayGiveUpUnproven(Attempt attempt, OnFailure action, Throwable error) {
        if (configured.isNeverRetried(error)) {
            return true;
        }
        // When nothing binds the listener is usually set up wrongly. Letters can be replayed then, but a skip is for
        // good.
        boolean unbindable = error instanceof UnbindableRecordException;
        return (unbindable && action == OnFailure.DEAD_LETTER)
                || breaker.mayGiveUpUnproven(unbindable, attempt.beganAt(), clock.nanos());
    }

    private RecordHistory.Wait retryWait(int attempts, Duration delay, boolean mayBeAnOutage) {
        if (delay.compareTo(ConfiguredPolicy.HOLD) >= 0) {
            return waitFor(RecordHistory.Reason.HOLD, ConfiguredPolicy.HOLD, false);
        }
        // In an outage the breaker spaces the retries out, and a long delay would only make its end go unnoticed.
        boolean probing = mayBeAnOutage && breaker.isOpen() && policy == configured && attempts >= plannedAttempts;
        return waitFor(reasonAfter(attempts), probing ? configured.delayAfter(1) : delay, mayBeAnOutage);
    }

    /** The wait for a retry that the partition's previous owner has stored, cut to what today's settings allow. */
    public RecordHistory.Wait inheritedWait(Marks.Retry retry) {
        long millis = Math.max(0, Math.min(retry.dueMillis() - clock.wallMillis(), longestWait.toMillis()));
        return waitFor(reasonAfter(retry.attempts()), Duration.ofMillis(millis), true);
    }

    private RecordHistory.Reason reasonAfter(int attempts) {
        return attempts < plannedAttempts ? RecordHistory.Reason.PLANNED_RETRY : RecordHistory.Reason.RETRY;
    }

    private RecordHistory.Wait waitFor(RecordHistory.Reason reason, Duration delay, boolean probe) {
        return new RecordHistory.Wait(reason, clock.nanos() + delay.toNanos(), probe);
    }

    private FailurePolicy.Decision ask(FailurePolicy.Failure failure) {
        try {
            return requireNonNull(policy.decide(failure), "The policy returned null");
        } catch (Throwable e) {
            log.policyFailed(failure.record(), e);
            return FailurePolicy.Decision.retryAfter(
                    configured.delayAfter(failure.record().attempt()));
        }
    }
}
