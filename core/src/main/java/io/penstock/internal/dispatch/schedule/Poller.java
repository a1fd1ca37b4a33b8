package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.record.BatchDecoder;
import java.util.concurrent.TimeUnit;

/** A member's thread. For the pool it only decodes; in thread-per-consumer it also calls the listener. */
public final class Poller implements Runnable {

    /** Finishing one chunk before decoding the next keeps it in the processor's cache, but others must get a turn. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Intake intake;
    private final Scheduler scheduler;
    private final ListenerContext context;
    private final boolean checkCrcs;

    public Poller(Intake intake, boolean checkCrcs) {
        this.intake = intake;
        this.checkCrcs = checkCrcs;
        scheduler = intake.scheduler;
        context = scheduler.context;
    }

    @Override
    public void run() {
        try (BatchDecoder decoder = new BatchDecoder(checkCrcs)) {
            if (context.pooled) {
                route(decoder);
            } else {
                try (DecodeAhead ahead = new DecodeAhead(intake, checkCrcs)) {
                    consume(decoder, ahead);
                }
            }
        } catch (RuntimeException | Error e) {
            context.die(e);
        }
    }

    private void route(BatchDecoder decoder) {
        while (!intake.isClosed()) {
            if (!intake.step(decoder)) {
                intake.bell.sleep();
            }
        }
    }

    private void consume(BatchDecoder decoder, DecodeAhead ahead) {
        Runner runner = new Runner(scheduler);
        scheduler.locked(() -> scheduler.runs.add(runner.run));
        while (!intake.isClosed()) {
            boolean decoded = intake.step(decoder);
            long turnEnds = System.nanoTime() + TURN_NANOS;
            boolean ran = false;
            while (next(runner, ahead, decoded, turnEnds)) {
                runner.execute();
                ran = true;
            }
            if (!decoded && !ran) {
                runner.rest(intake.bell);
            }
        }
    }

    private boolean next(Runner runner, DecodeAhead ahead, boolean moreToDecode, long turnEnds) {
        boolean helpIsDue = false;
        scheduler.lock();
        try {
            boolean first = !runner.run.active;
            runner.settle();
            helpIsDue = ahead.isDue();
            long now = runner.now();
            return (first || now - turnEnds < 0)
                    && !(moreToDecode && context.batches && isShortOfABatch())
                    && scheduler.fill(runner.run, now);
        } finally {
            scheduler.unlock();
            if (helpIsDue) {
                ahead.start();
            }
        }
    }

    private boolean isShortOfABatch() {
        long missing = context.settings.batchMaxSize();
        for (Claim claim : scheduler.rotation()) {
            missing -= claim.backlog.fresh();
            if (missing <= 0 || claim.backlog.hasOlderWork()) {
                return false;
            }
        }
        return true;
    }
}
