package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.dispatch.queue.QueueSettings;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.listener.Ordering;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The part of dispatch that belongs to one group member: its thread and its memory. Its methods take the scheduler's lock. */
public final class MemberDispatcher {

    private final Scheduler scheduler;
    private final Housekeeper housekeeper;
    private final RecordIntake intake;
    private final QueueSettings queueSettings;
    private final Runnable startThread;

    MemberDispatcher(
            Scheduler scheduler,
            Housekeeper housekeeper,
            RecordIntake intake,
            Ordering ordering,
            Runnable startThread) {
        this.scheduler = scheduler;
        this.housekeeper = housekeeper;
        this.intake = intake;
        this.startThread = startThread;
        DispatchContext context = scheduler.context();
        queueSettings = new QueueSettings(
                ordering,
                context.clock(),
                context.metadataLimit()::chars,
                context.settings().output().transactional(),
                context.handler().publishes(),
                context.judge()::inheritedWait);
        housekeeper.watch(intake);
    }

    public void start() {
        startThread.run();
    }

    /**
     * Begins work on a partition, which is held back until it is opened.
     *
     * @param endOffset where to stop reading
     * @param onProgress hears, under the lock, that there is something to commit
     */
    public PartitionWork begin(
            PartitionFeed feed,
            @Nullable Marks marks,
            long endOffset,
            PartitionOwner owner,
            PartitionResults results,
            Runnable onProgress) {
        return scheduler.lock().read(() -> {
            DispatchContext context = scheduler.context();
            PartitionPipeline pipeline = new PartitionPipeline(
                    context.id(), feed, marks, endOffset, owner, intake.budget(), results.outbox(), queueSettings);
            pipeline.queue().setPaused(context.live().isPaused(feed.partition()));
            return new PartitionWork(scheduler, housekeeper, intake, pipeline, onProgress);
        });
    }

    /** An empty outbox for a partition. It must be closed. */
    public PartitionResults openResults(Outbox.Carrier carrier) {
        return scheduler
                .lock()
                .read(() -> new PartitionResults(scheduler, housekeeper, new Outbox(intake.resultBudget(), carrier)));
    }

    /** Some feed has new bytes. Needs no lock. */
    public void wake() {
        intake.bell().ring();
    }

    /** Applies what has changed in the {@link LiveSettings}. */
    public void refresh() {
        scheduler.lock().execute(() -> {
            scheduler.runs().closeAll(scheduler.context().clock().nanos());
            scheduler.reconsiderHolding();
            for (PartitionPipeline pipeline : intake.pipelines()) {
                pipeline.queue()
                        .setPaused(scheduler
                                .context()
                                .live()
                                .isPaused(pipeline.queue().partition()));
            }
        });
        housekeeper.start();
        wake();
    }

    /** The bytes of the decoded records and of the results that it holds. */
    public long bytes() {
        return scheduler
                .lock()
                .read(() -> intake.budget().used() + intake.resultBudget().used());
    }

    public long waitingResults() {
        return scheduler.lock().read(intake.resultBudget()::waitingResults);
    }

    public Map<String, Long> consumedByTopic() {
        return scheduler.lock().read(intake::consumedByTopic);
    }

    public long lastRecordAt() {
        return intake.lastRecordAt();
    }

    /** The partitions of its scheduler that are stalled now, each with its lowest stalled record. Needs no lock. */
    public Map<TopicPartition, ListenerStatus.Unfinished> stalls() {
        return housekeeper.stalls();
    }

    /** Ends its thread, once the call that it may be in has returned. */
    public void shutdown() {
        intake.close();
        scheduler.stageFailures().shutdown();
    }
}
