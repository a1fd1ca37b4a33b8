package io.penstock.internal.dispatch.execute;

import io.penstock.internal.record.BatchDecoder;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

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

    private final Scheduler scheduler;
    private final RecordIntake intake;
    private final BatchDecoder decoder;
    private final ExecutorService thread;
    private final boolean hasAProcessor;
    private boolean running;

    DecodeAhead(Scheduler scheduler, RecordIntake intake, boolean checkCrcs) {
        this.scheduler = scheduler;
        this.intake = intake;
        decoder = new BatchDecoder(checkCrcs, LARGEST_BATCH);
        thread = scheduler.context().threads().onDemand(scheduler.context().id() + "-decoder");
        hasAProcessor = scheduler.context().threads().processors() > 1;
    }

    /** If true, {@link #start} must follow, once the lock is free. */
    boolean isDue() {
        boolean due = hasAProcessor
                && !running
                && intake.budget().used() < AHEAD_BYTES / 2
                && intake.hasBacklog(LARGEST_BATCH / 2);
        running |= due;
        return due;
    }

    void start() {
        thread.execute(() -> {
            try {
                boolean more = true;
                while (more) {
                    more = decodeOne();
                }
                scheduler.lock().execute(() -> running = false);
            } catch (RuntimeException | Error e) {
                scheduler.context().stopSwitch().die(e);
            }
        });
    }

    private boolean decodeOne() {
        RecordIntake.Loan loan =
                scheduler.lock().<RecordIntake.@Nullable Loan>read(() -> intake.lendAhead(AHEAD_BYTES));
        if (loan == null) {
            return false;
        }
        boolean decoded = intake.decode(decoder, loan, false);
        // The member's thread may have passed over this partition, and gone to sleep.
        intake.bell().ring();
        return decoded;
    }

    @Override
    public void close() {
        thread.execute(decoder::close);
        thread.shutdown();
    }
}
