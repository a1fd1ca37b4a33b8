package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A member's thread in thread-per-consumer, which decodes a chunk and then calls the listener for a while. It owns its state. */
final class ConsumerLoop implements ThreadHost.ThreadLoop {

    /** Finishing one chunk before decoding the next keeps it in the processor's cache, but others must get a turn. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Scheduler scheduler;
    private final RecordIntake intake;
    private final PollerLoop poller;
    private final DecodeAhead ahead;
    private final Caller caller;

    private boolean calling;
    private boolean decoded;
    /** When the turn of calls ends, or {@link Clock#NEVER} before its first run. */
    private long turnEndsAt = Clock.NEVER;

    ConsumerLoop(Scheduler scheduler, RecordIntake intake, boolean checkCrcs, ThreadHost.CallingThread thread) {
        this.scheduler = scheduler;
        this.intake = intake;
        poller = new PollerLoop(scheduler.lock(), intake, checkCrcs);
        ahead = new DecodeAhead(scheduler, intake, checkCrcs);
        caller = new Caller(scheduler, thread);
        scheduler.lock().execute(() -> scheduler.runs().add(caller.callRun()));
    }

    @Override
    public @Nullable Runnable nextJob() {
        while (!intake.isClosed()) {
            if (!calling) {
                Runnable decoding = poller.decoding();
                calling = true;
                decoded = decoding != null;
                turnEndsAt = Clock.NEVER;
                if (decoding != null) {
                    return decoding;
                }
            }
            if (takeRun()) {
                return caller;
            }
            calling = false;
            if (!decoded && turnEndsAt == Clock.NEVER) {
                return caller.rest(intake.bell());
            }
        }
        return null;
    }

    private boolean takeRun() {
        boolean helpIsDue = false;
        scheduler.lock().lock();
        try {
            caller.settle();
            helpIsDue = ahead.isDue();
            long now = caller.now();
            boolean taken =
                    now < turnEndsAt && !(decoded && isShortOfABatch()) && scheduler.fill(caller.callRun(), now);
            if (taken) {
                turnEndsAt = Math.min(turnEndsAt, now + TURN_NANOS);
            }
            return taken;
        } finally {
            scheduler.lock().unlock();
            if (helpIsDue) {
                ahead.start();
            }
        }
    }

    /** Whether decoding more first would make a fuller batch. */
    private boolean isShortOfABatch() {
        if (!caller.callRun().isBatch()) {
            return false;
        }
        long missing = scheduler.context().settings().batchMaxSize();
        for (PartitionQueue queue : scheduler.ready()) {
            missing -= queue.unroutedCount();
            if (missing <= 0 || queue.hasOlderWork()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void close() {
        ahead.close();
        poller.close();
    }
}
