package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** Each member's own thread calls the listener, for one record of a partition after another. */
public final class ThreadPerConsumer implements DispatchModel {

    private final DispatchContext context;
    private final RateLimiter rateLimiter;
    private final List<Scheduler> schedulers = new ArrayList<>();

    public ThreadPerConsumer(DispatchContext context) {
        this.context = context;
        rateLimiter = new RateLimiter(context.clock().nanos());
    }

    @Override
    public MemberDispatcher addMember(int number, LongSupplier allowance, boolean checkCrcs) {
        RecordHandler handler = context.handler();
        Scheduler scheduler = new Scheduler(
                context,
                handler.acknowledges() ? Acknowledging.CUMULATIVELY : Acknowledging.NEVER,
                rateLimiter,
                () -> Integer.MAX_VALUE);
        schedulers.add(scheduler);
        Housekeeper housekeeper = new Housekeeper(scheduler, () -> 1);
        int oneCall = handler.takesBatches() ? context.settings().batchMaxSize() : 1;
        RecordIntake intake = new RecordIntake(scheduler, allowance, () -> oneCall, housekeeper::start);
        Runnable wake = intake.bell()::ring;
        scheduler.lock().recruitWith(() -> scheduler.runs().activeCount() == 0 && scheduler.hasWork() ? wake : null);
        return new MemberDispatcher(
                scheduler,
                housekeeper,
                intake,
                Ordering.PARTITION,
                () -> context.threads()
                        .start(
                                context.id() + "-consumer-" + number,
                                null,
                                thread -> new ConsumerLoop(scheduler, intake, checkCrcs, thread),
                                context.stopSwitch()::die));
    }

    @Override
    public int busyWorkers() {
        return schedulers.stream()
                .mapToInt(scheduler -> scheduler.lock().read(scheduler::busyWorkers))
                .sum();
    }

    @Override
    public void shutdown() {
        // Every thread belongs to a member.
    }
}
