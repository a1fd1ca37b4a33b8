package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.queue.MemoryRelief;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.dispatch.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * Looks after one scheduler's unfinished work from the control thread, so that it needs no help from a thread that a
 * listener blocks: it finds slow calls and stalls, and takes memory back for partitions that have none. It ticks only while
 * something is going on.
 */
final class Housekeeper {

    private static final Duration TICK = Duration.ofMillis(100);
    private static final long TICK_NANOS = TICK.toNanos();
    private static final long SLOW_CALL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RARE_READS_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long LONGEST_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final Scheduler scheduler;
    private final IntSupplier workers;
    private final PartitionInspector inspector;
    private final StallAnnouncer stalls;
    private final Alarm alarm;
    private final long stallNanos;
    private final List<RecordIntake> intakes = new ArrayList<>();

    /** The supplier says how many calls the scheduler can make at once. */
    Housekeeper(Scheduler scheduler, IntSupplier workers) {
        this.scheduler = scheduler;
        this.workers = workers;
        inspector = new PartitionInspector(scheduler);
        stalls = new StallAnnouncer(scheduler.context());
        alarm = new Alarm(
                scheduler.context().control(),
                TICK,
                () -> stalls.announce(scheduler.lock().read(this::tick)));
        stallNanos = scheduler.context().settings().stallTimeout().toNanos();
    }

    void watch(RecordIntake intake) {
        intakes.add(intake);
    }

    /** Cheap, and safe without the lock. */
    void start() {
        alarm.set();
    }

    PartitionInspector inspector() {
        return inspector;
    }

    /** The partitions that are stalled now. Safe without the lock. */
    Map<TopicPartition, ListenerStatus.Unfinished> stalls() {
        return stalls.current();
    }

    private Map<TopicPartition, ListenerStatus.Unfinished> tick() {
        long now = scheduler.context().clock().nanos();
        long slowBefore = now - Math.min(SLOW_CALL_NANOS, stallNanos);
        scheduler.runs().review(now - TICK_NANOS, slowBefore, now);
        scheduler.openCalls().review(slowBefore, now);
        Map<TopicPartition, ListenerStatus.Unfinished> found = inspector.findAbandonedCalls(now);
        boolean unfinished = scheduler.runs().activeCount() > 0;
        for (RecordIntake intake : intakes) {
            boolean reclaim = intake.starvingSince() <= now - patience();
            boolean busy = false;
            for (PartitionPipeline pipeline : intake.pipelines()) {
                busy |= lookAfter(pipeline, intake, reclaim, now);
                ListenerStatus.Unfinished stall = inspector.findStall(pipeline, now);
                if (stall != null) {
                    found.put(pipeline.queue().partition(), stall);
                }
            }
            if (!busy) {
                intake.budget().dropSpares();
            }
            unfinished |= busy;
        }
        if (unfinished) {
            scheduler.context().onUnfinished().run();
            start();
        }
        return found;
    }

    /** Records that are given back must be fetched again, which gains little while every worker is busy anyway. */
    private long patience() {
        return scheduler.busyWorkers() < workers.getAsInt()
                ? TICK_NANOS
                : Math.min(LONGEST_PATIENCE_NANOS, stallNanos / 4);
    }

    /** Returns whether it needs another tick. While records flow that keeps the alarm's cost off a record's way. */
    private boolean lookAfter(PartitionPipeline pipeline, RecordIntake intake, boolean reclaim, long now) {
        PartitionQueue queue = pipeline.queue();
        boolean moved = pipeline.takeMoved();
        FeedReader reader = pipeline.reader();
        reader.refetchIfDue(now);
        pipeline.turnCameNearer(intake.starvingServedAt());
        if (queue.isRetired()) {
            return queue.busy() > 0;
        }
        boolean holdsAnything = queue.unfinishedCount() > 0
                || queue.parkedKeyCount() > 0
                || queue.histories().size() > 0;
        if (holdsAnything || reader.corruption() != null || queue.isPaused()) {
            relieve(pipeline, intake, reclaim, moved, now);
            boolean readsRarely = !moved || now - pipeline.lastReadAt() >= RARE_READS_NANOS;
            if (readsRarely && !(intake.wantsRecords(pipeline) && (queue.hasRoom() || queue.isWithinShare()))) {
                // The engine may then drop its unread bytes, when others need the room.
                reader.feed().setPaused(true);
            }
        }
        boolean crowded = !moved && isCrowded(pipeline);
        pipeline.setCrowdedSince(crowded ? Math.min(pipeline.crowdedSince(), now) : Clock.NEVER);
        return moved
                || !queue.outbox().isSettled()
                || queue.isHeldBack()
                || reader.corruption() != null
                || pipeline.starvingSince() != Clock.NEVER
                || (holdsAnything && (!queue.isPaused() || queue.busy() > 0));
    }

    private void relieve(PartitionPipeline pipeline, RecordIntake intake, boolean reclaim, boolean moved, long now) {
        PartitionQueue queue = pipeline.queue();
        MemoryRelief relief = pipeline.relief();
        relief.tidy(now, now - TICK_NANOS);
        boolean inItsOwnWay = !queue.hasRoom()
                && !queue.hasWork()
                && (queue.busy() == 0 || !moved)
                && queue.histories().size() > 0
                && intake.wantsRecords(pipeline)
                && (relief.canParkMore() || pipeline.loader().needsEarlierRecords());
        if (reclaim || inItsOwnWay) {
            relief.giveBack(now);
        }
    }

    /** Whether records of other keys are waiting in the log or in memory, only because stuck ones leave no room. */
    private static boolean isCrowded(PartitionPipeline pipeline) {
        PartitionQueue queue = pipeline.queue();
        if (!queue.mayRun() || queue.isSequential() || queue.histories().size() == 0) {
            return false;
        }
        return queue.isTooFarAhead()
                || queue.isFullOfFailures()
                || (!queue.hasRoom()
                        && !queue.isWithinShare()
                        && pipeline.reader().endOffset() > queue.frontier());
    }
}
