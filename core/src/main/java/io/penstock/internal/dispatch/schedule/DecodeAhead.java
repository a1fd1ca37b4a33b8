package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.record.BatchDecoder;
import java.util.concurrent.ExecutorService;

/**
 * While a thread-per-consumer member has a backlog, a second thread checks and inflates its next batches, so that the
 * member's own thread has only the calls to make. It runs no user code. The decoder belongs to that second thread, and the
 * rest is guarded by the scheduler's lock.
 */
final class DecodeAhead implements AutoCloseable {

    /** Enough to cover the thread's waking up, and little enough to stay in the processor's cache. */
    private static final long AHEAD_BYTES = 2 << 20;

    /** Larger batches are left to the member's thread, so that only one of them is inflated at a time. */
    private static final int LARGEST_BATCH = 2 << 20;

    private static final boolean HAS_A_PROCESSOR = Runtime.getRuntime().availableProcessors() > 1;

    private final Intake intake;
    private final BatchDecoder decoder;
    private final ExecutorService thread;
    private boolean running;

    DecodeAhead(Intake intake, boolean checkCrcs) {
        this.intake = intake;
        decoder = new BatchDecoder(checkCrcs, LARGEST_BATCH);
        thread = intake.scheduler.context.threads.onDemand(intake.scheduler.context.settings.id() + "-decoder");
    }

    /** If true, {@link #start} must follow, once the lock is free. */
    boolean isDue() {
        boolean due = HAS_A_PROCESSOR
                && !running
                && intake.budget.used() < AHEAD_BYTES / 2
                && intake.hasBacklog(LARGEST_BATCH / 2);
        running |= due;
        return due;
    }

    void start() {
        thread.execute(() -> {
            try {
                boolean more = true;
                while (more) {
                    more = intake.stepAhead(decoder, AHEAD_BYTES);
                }
                intake.scheduler.locked(() -> running = false);
            } catch (RuntimeException | Error e) {
                intake.scheduler.context.die(e);
            }
        });
    }

    @Override
    public void close() {
        thread.execute(decoder::close);
        thread.shutdown();
    }
}
