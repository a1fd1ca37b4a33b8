package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.subscription.Position;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;

/**
 * Looks after unfinished work from the control thread, so that it needs no help from a thread that a listener blocks. It
 * ticks only while something is going on.
 */
final class Watch {

    private static final Duration TICK = Duration.ofMillis(100);

    /** The least time before records that were given back are fetched again without any progress. */
    private static final long SHED_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Scheduler scheduler;
    private final Alarm alarm;
    private final Stalls stalls;

    Watch(Scheduler scheduler) {
        this.scheduler = scheduler;
        stalls = new Stalls(scheduler);
        alarm = new Alarm(scheduler.context.control, TICK, () -> stalls.announce(scheduler.read(this::tick)));
    }

    void start() {
        alarm.set();
    }

    Map<TopicPartition, ListenerStatus.Unfinished> stalls() {
        return stalls.current();
    }

    private Map<TopicPartition, ListenerStatus.Unfinished> tick() {
        long now = System.nanoTime();
        for (Run run : scheduler.runs) {
            if (run.active && now - run.startedAt >= TICK.toNanos()) {
                int before = run.settled;
                scheduler.close(run);
                if (run.settled > before) {
                    run.progressAt = now;
                }
            }
        }
        boolean unfinished = scheduler.activeRuns > 0;
        for (Intake intake : scheduler.intakes) {
            unfinished |= intake.isStarved();
            for (Claim claim : intake.claims) {
                // While records flow the next tick is set from here, which keeps that cost off a record's way.
                unfinished |= claim.moving || claim.awaitsOpening();
                tidy(claim, now);
                unfinished |= claim.source.corruption() != null
                        || (claim.tracker.openCount() > 0 && (!claim.paused || claim.busy > 0));
            }
        }
        if (unfinished) {
            start();
        }
        return stalls.find(now);
    }

    /** Keeps a partition that stands still from holding on to memory that others need. */
    private void tidy(Claim claim, long now) {
        Intake intake = claim.intake;
        if (!claim.moving && claim.memory.bytes() > 0 && !intake.wantsMore(claim)) {
            claim.feed().setPaused(true);
            if (intake.isStarved() && claim.memory.bytes() > intake.budget.share() && isBlocked(claim)) {
                shed(claim, now);
            }
        }
        // Other keys may lie behind the records that it gave back.
        if (claim.shed
                && claim.backlog instanceof KeyOrder
                && now - claim.shedAt >= SHED_NANOS
                && intake.budget.isRelaxed()) {
            claim.shed = false;
        }
        claim.backlog.allowProbe();
        scheduler.reconsider(claim);
        claim.moving = false;
        claim.memory.compact(now - TICK.toNanos());
    }

    private static boolean isBlocked(Claim claim) {
        return claim.paused
                || (!claim.backlog.hasWork() && !claim.memory.troubled().isEmpty());
    }

    private static void shed(Claim claim, long now) {
        boolean settled = claim.source.isReadable() && claim.feed().isOpen() && !claim.decoding;
        Position position = settled && !claim.shed && !claim.retired ? claim.memory.shed() : null;
        if (position != null) {
            claim.shed = true;
            claim.shedAt = now;
            claim.source.rewind(position);
        }
    }
}
