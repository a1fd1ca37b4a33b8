package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.support.Doorbell;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The workers of poll-then-thread-pool. They are started when first needed, each that finds more work wakes the next, and
 * they end when they have rested for a while. While calls are brief only as many run as there are processors; a run that
 * turns out slow gives back the records that it has not begun, and makes room for two more threads.
 */
final class WorkerPool {

    private static final Duration SLOW_RUN = Duration.ofMillis(2);
    private static final Duration LONGEST_REST = Duration.ofSeconds(10);
    private static final int RUNS_PER_WAKING_THREAD = 16;

    private final Scheduler scheduler;
    private final DispatchContext context;
    private final CallRuns runs;
    private final int processors;
    private final Alarm slowRunCheck;
    private final Alarm restCheck;
    /** The last to rest is the first to wake, since its caches are warm. */
    private final ArrayDeque<Worker> resting = new ArrayDeque<>();

    private int threads;
    private int threadsEver;
    private int waking;
    private boolean disbanded;

    WorkerPool(Scheduler scheduler) {
        this.scheduler = scheduler;
        context = scheduler.context();
        runs = scheduler.runs();
        processors = context.threads().processors();
        slowRunCheck =
                new Alarm(context.control(), SLOW_RUN, () -> scheduler.lock().execute(this::findSlowRuns));
        restCheck = new Alarm(
                context.control(), LONGEST_REST, () -> scheduler.lock().execute(this::dismissRested));
    }

    private boolean hasCapacity(int running) {
        if (running + scheduler.openCalls().occupiedWorkers() >= context.live().workers()) {
            return false;
        }
        if (scheduler.pace().isBrief() && running >= processors + 2 * runs.slowCount()) {
            slowRunCheck.set();
            return false;
        }
        return true;
    }

    /** Returns what wakes or starts a thread, to be run once the lock is free, or null if none is needed. */
    @Nullable
    Runnable recruit() {
        if (!scheduler.hasWork()
                || disbanded
                || waking > runs.activeCount() / RUNS_PER_WAKING_THREAD
                || !hasCapacity(runs.activeCount() + waking)) {
            return null;
        }
        Worker rested = resting.poll();
        if (rested != null) {
            waking++;
            return rested.bell::ring;
        }
        if (threads >= context.live().workers()) {
            return null;
        }
        waking++;
        threads++;
        String name = context.id() + "-worker-" + threadsEver++;
        return () -> context.threads()
                .start(name, context.settings().workerThreads(), Worker::new, context.stopSwitch()::die);
    }

    private void findSlowRuns() {
        long now = context.clock().nanos();
        for (CallRun run : runs.active()) {
            if (!run.isSlow() && now - run.beganAt() >= SLOW_RUN.toNanos()) {
                runs.markSlow(run, now);
            } else if (run.hasMoreCalls()) {
                slowRunCheck.set();
            }
        }
    }

    private void dismissRested() {
        long before = context.clock().nanos() - LONGEST_REST.toNanos();
        while (!resting.isEmpty() && resting.getLast().restingSince <= before) {
            resting.removeLast().dismiss();
        }
        if (!resting.isEmpty()) {
            restCheck.set();
        }
    }

    /** Ends the threads once their calls have returned. */
    void disband() {
        disbanded = true;
        resting.forEach(Worker::dismiss);
        resting.clear();
    }

    /**
     * Lets a queue whose key has just become free go first, if it uses less than its share of the workers: a busy key is
     * the longest path through its partition.
     */
    private void favour(PartitionQueue queue) {
        if (queue.hasOlderWork()
                && (queue.busy() + 1L) * scheduler.ready().size()
                        <= context.live().workers()) {
            scheduler.ready().moveToFront(queue);
        }
    }

    /** One worker's loop. */
    private final class Worker implements ThreadHost.ThreadLoop {

        private final Doorbell bell = new Doorbell();
        private final Caller caller;
        private boolean recruited = true;
        private boolean dismissed;
        private long restingSince;

        private Worker(ThreadHost.CallingThread thread) {
            caller = new Caller(scheduler, thread);
            scheduler.lock().execute(() -> runs.add(caller.callRun()));
        }

        @Override
        public @Nullable Runnable nextJob() {
            scheduler.lock().lock();
            try {
                return dismissed ? null : decide();
            } finally {
                scheduler.lock().unlock();
            }
        }

        private @Nullable Runnable decide() {
            waking -= recruited ? 1 : 0;
            recruited = false;
            PartitionQueue last = caller.settle();
            if (last != null) {
                favour(last);
            }
            if (disbanded || threads > context.live().workers()) {
                dismiss();
                return null;
            }
            long now = caller.now();
            CallRun run = caller.callRun();
            if (scheduler.ready().size() > 0 && hasCapacity(runs.activeCount()) && scheduler.fill(run, now)) {
                if (!run.isBatch() && run.size() > 1) {
                    slowRunCheck.set();
                }
                return caller;
            }
            recruited = true;
            restingSince = now;
            resting.push(this);
            restCheck.set();
            return caller.rest(bell);
        }

        private void dismiss() {
            dismissed = true;
            threads--;
            runs.remove(caller.callRun());
            bell.ring();
        }
    }
}
