package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.ListenerStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Hands runnable records to threads, taking the partitions in turn. The pool has one for all its members; in
 * thread-per-consumer each member has its own. Public methods take the lock, and the others need it held.
 */
public final class Scheduler {

    private static final int YIELDS_BEFORE_QUEUEING = 8;

    final ListenerContext context;
    final Pace pace = new Pace();
    final Outcomes outcomes;
    final Watch watch;

    /** One for each thread, active or not. */
    final Set<Run> runs = new LinkedHashSet<>();

    final List<Intake> intakes = new ArrayList<>();
    int activeRuns;
    int slowRuns;
    int suspendedCalls;

    private final ReentrantLock lock = new ReentrantLock();
    private final Throttle throttle;
    private final Crew crew;

    /** The claims that had work when last looked at. */
    private final ArrayDeque<Claim> rotation = new ArrayDeque<>();

    private long fillings;

    public Scheduler(ListenerContext context) {
        this.context = context;
        outcomes = new Outcomes(this);
        watch = new Watch(this);
        throttle = new Throttle(this);
        crew = context.pooled ? new WorkerPool(this, context) : new OwnThread();
    }

    /** In thread-per-consumer the one member's thread does all the work. */
    private final class OwnThread implements Crew {

        @Override
        public boolean hasCapacity() {
            return true;
        }

        @Override
        public @Nullable Runnable recruit() {
            return activeRuns > 0 ? null : intakes.get(0).bell::ring;
        }
    }

    /**
     * With many more workers than processors, the holder is usually waiting for a processor. Giving it one is far cheaper
     * than queueing, where each waiter must be woken in turn and the queue never empties.
     */
    @SuppressWarnings("ThreadPriorityCheck") // For speed only: it queues afterwards.
    void lock() {
        for (int yields = 0; yields < YIELDS_BEFORE_QUEUEING; yields++) {
            if (lock.tryLock()) {
                return;
            }
            Thread.yield();
        }
        lock.lock();
    }

    /** Every change ends here, so no path can forget to wake a thread for the work that it has made runnable. */
    void unlock() {
        Runnable wake;
        try {
            wake = rotation.isEmpty() || throttle.isHolding() || context.isHalted() ? null : crew.recruit();
        } finally {
            lock.unlock();
        }
        if (wake != null) {
            wake.run();
        }
    }

    void locked(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    <T extends @Nullable Object> T read(Supplier<T> query) {
        lock();
        try {
            return query.get();
        } finally {
            unlock();
        }
    }

    /** Follows up on a change to a claim. */
    void reconsider(Claim claim) {
        if (!claim.inRotation && claim.mayRun() && claim.backlog.hasWork()) {
            claim.inRotation = true;
            rotation.addLast(claim);
        }
        claim.intake.nudge(claim);
        claim.noteIfIdle();
    }

    /**
     * Lets a claim whose key has just become free go first, if it uses less than its share of the workers: a busy key is
     * the longest path through its partition.
     */
    void favour(Claim claim) {
        if (claim.inRotation
                && rotation.peekFirst() != claim
                && claim.backlog.hasOlderWork()
                && context.pooled
                && (claim.busy + 1L) * rotation.size() <= context.controls.workers()) {
            rotation.removeLastOccurrence(claim);
            rotation.addFirst(claim);
        }
    }

    /** More records have arrived, which may complete a batch. */
    void admitted(Claim claim) {
        throttle.release();
        watch.start();
        reconsider(claim);
    }

    int runnableClaims() {
        return rotation.size();
    }

    Iterable<Claim> rotation() {
        return rotation;
    }

    /** Returns whether the run has got tasks. */
    boolean fill(Run run, long now) {
        if (rotation.isEmpty() || context.isHalted() || !crew.hasCapacity()) {
            return false;
        }
        int limit = throttle.allowance(now);
        if (limit == 0) {
            return false;
        }
        run.begin(++fillings, limit);
        for (int turns = rotation.size(); turns > 0 && run.room() > 0 && (run.batch || run.size() == 0); turns--) {
            Claim claim = rotation.remove();
            if (claim.mayRun() && claim.backlog.hasWork()) {
                claim.backlog.take(run);
            }
            claim.inRotation = claim.mayRun() && claim.backlog.hasWork();
            if (claim.inRotation) {
                rotation.addLast(claim);
            }
            claim.intake.nudge(claim);
        }
        if (run.size() == 0) {
            return false;
        }
        throttle.charge(run.size());
        run.active = true;
        run.startedAt = now;
        run.progressAt = now;
        activeRuns++;
        if (!run.batch && run.size() > 1) {
            crew.longRunStarted();
        }
        return true;
    }

    /** Finishes the run's calls that are known to have succeeded. */
    void harvest(Run run) {
        harvest(run, run.succeeded());
    }

    void harvest(Run run, int end) {
        if (end > run.settled) {
            outcomes.succeeded(run::task, run.settled, end);
            run.settled = end;
        }
    }

    /** Leaves the run with nothing but its current call. */
    void close(Run run) {
        int before = run.size();
        run.close(outcomes::putBack);
        throttle.charge(run.size() - before);
        harvest(run);
    }

    void closeRuns() {
        for (Run run : runs) {
            if (run.active) {
                close(run);
            }
        }
    }

    /** The run's thread has come back, and all its tasks have been dealt with. */
    void end(Run run) {
        run.end();
        activeRuns--;
        if (run.slow) {
            run.slow = false;
            slowRuns--;
        }
        // An interrupt is sent under the lock, and only for a call of this run.
        Thread.interrupted();
    }

    /** Interrupts the calls that have such a task. The runs must be closed. */
    void interrupt(Predicate<Task> which) {
        for (Run run : runs) {
            if (run.active && run.current().stream().anyMatch(which)) {
                run.interrupted = true;
                run.thread.interrupt();
            }
        }
    }

    /** Applies what has changed in the {@link Controls}. */
    public void refresh() {
        locked(() -> {
            closeRuns();
            throttle.release();
            intakes.forEach(intake -> intake.claims.forEach(Claim::followPause));
            watch.start();
        });
    }

    public int busyWorkers() {
        return read(() -> activeRuns + suspendedCalls);
    }

    /** The partitions that are stalled now, with the record that has been unfinished for longest. */
    public Map<TopicPartition, ListenerStatus.Unfinished> stalls() {
        return watch.stalls();
    }

    /** Ends the threads once their calls have returned. */
    public void shutdown() {
        locked(() -> {
            crew.disband();
            intakes.forEach(Intake::close);
        });
    }
}
