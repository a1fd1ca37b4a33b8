package io.penstock.internal.dispatch.schedule;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The workers of poll-then-thread-pool. They are started when first needed, and each that finds more work wakes the next.
 * While calls are brief only as many run as there are processors; a run that turns out slow gives back the records that it
 * has not begun, and makes room for two more threads.
 */
final class WorkerPool implements Crew {

    private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();
    private static final Duration SLOW_RUN = Duration.ofMillis(2);
    private static final int RUNS_PER_WAKING_THREAD = 16;

    private final Scheduler scheduler;
    private final ListenerContext context;
    private final Alarm slowRunCheck;

    /** The last to rest is the first to wake, since its caches are warm. */
    private final ArrayDeque<Doorbell> resting = new ArrayDeque<>();

    private int threads;
    private int threadsEver;
    private int waking;
    private boolean disbanded;

    WorkerPool(Scheduler scheduler, ListenerContext context) {
        this.scheduler = scheduler;
        this.context = context;
        slowRunCheck = new Alarm(context.control, SLOW_RUN, () -> scheduler.locked(this::findSlowRuns));
    }

    @Override
    public boolean hasCapacity() {
        return hasCapacity(scheduler.activeRuns);
    }

    private boolean hasCapacity(int running) {
        if (running + scheduler.suspendedCalls >= context.controls.workers()) {
            return false;
        }
        if (scheduler.pace.isBrief() && running >= PROCESSORS + 2 * scheduler.slowRuns) {
            slowRunCheck.set();
            return false;
        }
        return true;
    }

    @Override
    public @Nullable Runnable recruit() {
        if (disbanded
                || waking > scheduler.activeRuns / RUNS_PER_WAKING_THREAD
                || !hasCapacity(scheduler.activeRuns + waking)) {
            return null;
        }
        Doorbell bell = resting.poll();
        if (bell != null) {
            waking++;
            return bell::ring;
        }
        if (threads >= context.controls.workers()) {
            return null;
        }
        waking++;
        threads++;
        String name = context.settings.id() + "-worker-" + threadsEver++;
        return () -> start(name);
    }

    private void start(String name) {
        try {
            ThreadFactory factory = context.settings.workerThreads();
            (factory == null ? context.threads.named(name, true) : factory)
                    .newThread(this::work)
                    .start();
        } catch (RuntimeException | Error e) {
            context.die(e);
        }
    }

    @Override
    public void longRunStarted() {
        slowRunCheck.set();
    }

    private void findSlowRuns() {
        long now = System.nanoTime();
        for (Run run : scheduler.runs) {
            if (run.active && !run.slow) {
                if (now - run.startedAt >= SLOW_RUN.toNanos()) {
                    run.slow = true;
                    scheduler.slowRuns++;
                    scheduler.close(run);
                } else if (run.hasMoreCalls()) {
                    slowRunCheck.set();
                }
            }
        }
    }

    @Override
    public void disband() {
        disbanded = true;
        resting.forEach(Doorbell::ring);
        resting.clear();
    }

    private void work() {
        try {
            Runner runner = new Runner(scheduler);
            Doorbell bell = new Doorbell();
            scheduler.locked(() -> scheduler.runs.add(runner.run));
            Next next = Next.REST;
            while (next != Next.END) {
                next = next(runner, bell, next == Next.REST);
                if (next == Next.RUN) {
                    runner.execute();
                } else if (next == Next.REST) {
                    runner.rest(bell);
                }
            }
        } catch (RuntimeException | Error e) {
            context.die(e);
        }
    }

    private enum Next {
        RUN,
        REST,
        END
    }

    private Next next(Runner runner, Doorbell bell, boolean woken) {
        scheduler.lock();
        try {
            if (woken) {
                waking--;
            }
            runner.settle();
            if (disbanded || threads > context.controls.workers()) {
                threads--;
                scheduler.runs.remove(runner.run);
                return Next.END;
            }
            if (scheduler.fill(runner.run, runner.now())) {
                return Next.RUN;
            }
            resting.push(bell);
            return Next.REST;
        } finally {
            scheduler.unlock();
        }
    }
}
