package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.outcome.Delivery;
import io.penstock.internal.dispatch.outcome.Outcomes;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** The runs of one scheduler's threads, which the holder of the lock can look into while their calls block. */
final class CallRuns {

    private final Outcomes outcomes;
    private final Throttle throttle;
    /** One for each thread, active or not. */
    private final Set<CallRun> runs = new LinkedHashSet<>();

    private int active;
    private int slow;
    private int retries;

    CallRuns(Outcomes outcomes, Throttle throttle) {
        this.outcomes = outcomes;
        this.throttle = throttle;
    }

    void add(CallRun run) {
        runs.add(run);
    }

    void remove(CallRun run) {
        runs.remove(run);
    }

    int activeCount() {
        return active;
    }

    int retryCount() {
        return retries;
    }

    int slowCount() {
        return slow;
    }

    /** A copy. */
    List<CallRun> active() {
        return active == 0 ? List.of() : runs.stream().filter(CallRun::isActive).toList();
    }

    void activate(CallRun run, long now) {
        throttle.charge(run.size());
        run.activate(now);
        active++;
        retries += run.isRetry() ? 1 : 0;
    }

    void markSlow(CallRun run, long now) {
        run.markSlow();
        slow++;
        close(run, now);
    }

    /** Leaves the run with nothing but its current call. */
    void close(CallRun run, long now) {
        int before = run.size();
        run.close(outcomes::putBack);
        throttle.charge(run.size() - before);
        run.settleBefore(run.succeeded(), outcomes, now);
    }

    void closeAll(long now) {
        active().forEach(run -> close(run, now));
    }

    /** The run's thread has come back, and all its records have been dealt with. */
    void end(CallRun run) {
        active--;
        retries -= run.isRetry() ? 1 : 0;
        slow -= run.isSlow() ? 1 : 0;
        run.end();
    }

    /** The runs whose current call has such a record. */
    List<CallRun> calling(Predicate<Delivery> which) {
        return active().stream()
                .filter(run -> run.current().stream().anyMatch(which))
                .toList();
    }

    /** Closes the runs that began before the first time, and notes the calls that were seen before the second as slow. */
    void review(long closeBefore, long slowBefore, long now) {
        for (CallRun run : active()) {
            if (run.beganAt() <= closeBefore) {
                close(run, now);
                if (run.currentCallSeenAt() <= slowBefore) {
                    run.current().forEach(each -> each.queue().noteSlow(each.record(), run.currentCallSeenAt()));
                }
            }
        }
    }
}
