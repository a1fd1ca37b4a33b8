package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.RecordHandler;
import java.util.function.LongSupplier;

/** Each member's thread only decodes, and one pool of workers calls the listener for all of them. */
public final class PollThenThreadPool implements DispatchModel {

    /** Decoded records that the pool keeps in hand, enough to cover the poller's waking up. */
    private static final int READ_AHEAD = 8192;

    private final DispatchContext context;
    private final Scheduler scheduler;
    private final Housekeeper housekeeper;
    private final WorkerPool pool;
    private final int oneCall;

    public PollThenThreadPool(DispatchContext context) {
        this.context = context;
        RecordHandler handler = context.handler();
        scheduler = new Scheduler(
                context,
                handler.acknowledges() ? Acknowledging.EACH_CALL : Acknowledging.NEVER,
                new RateLimiter(context.clock().nanos()),
                // A call that fails by timing out holds its worker far longer than one that succeeds.
                () -> Math.max(1, context.live().workers() / 2));
        housekeeper = new Housekeeper(scheduler, context.live()::workers);
        pool = new WorkerPool(scheduler);
        scheduler.lock().recruitWith(pool::recruit);
        oneCall = handler.takesBatches() ? context.settings().batchMaxSize() : 1;
    }

    @Override
    public MemberDispatcher addMember(int number, LongSupplier allowance, boolean checkCrcs) {
        RecordIntake intake = new RecordIntake(scheduler, allowance, this::readAhead, housekeeper::start);
        return new MemberDispatcher(
                scheduler,
                housekeeper,
                intake,
                context.settings().ordering(),
                () -> context.threads()
                        .start(
                                context.id() + "-poller-" + number,
                                null,
                                thread -> new PollerLoop(scheduler.lock(), intake, checkCrcs),
                                context.stopSwitch()::die));
    }

    /** For each partition. */
    private int readAhead() {
        long all = Math.max(READ_AHEAD, 2L * oneCall * context.live().workers());
        return (int) Math.min(
                Integer.MAX_VALUE,
                Math.max(oneCall, all / Math.max(1, scheduler.ready().size())));
    }

    @Override
    public int busyWorkers() {
        return scheduler.lock().read(scheduler::busyWorkers);
    }

    @Override
    public void shutdown() {
        scheduler.lock().execute(pool::disband);
    }
}
