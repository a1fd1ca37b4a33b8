package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.outcome.Delivery;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.listener.OnFailure;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken stretch of work on a partition, as the member that owns it sees it: an assignment, a seek and a truncation
 * each begin another. It starts held back, is opened, and ends by being retired and then closed. Safe on any thread: its
 * methods take the scheduler's lock.
 */
public final class PartitionWork {

    private final Scheduler scheduler;
    private final SchedulerLock lock;
    private final Housekeeper housekeeper;
    private final RecordIntake intake;
    private final PartitionPipeline pipeline;
    private final PartitionQueue queue;
    private final Runnable onProgress;
    private final CompletableFuture<Void> idle = new CompletableFuture<>();

    /** Needs the lock. {@code onProgress} hears, under the lock, that there is something to commit. */
    PartitionWork(
            Scheduler scheduler,
            Housekeeper housekeeper,
            RecordIntake intake,
            PartitionPipeline pipeline,
            Runnable onProgress) {
        this.scheduler = scheduler;
        this.housekeeper = housekeeper;
        this.intake = intake;
        this.pipeline = pipeline;
        this.onProgress = onProgress;
        lock = scheduler.lock();
        queue = pipeline.queue();
        queue.observe(this::queueChanged);
        intake.add(pipeline);
    }

    private void queueChanged() {
        scheduler.review(queue);
        intake.review(pipeline);
        if (queue.isUncommitted()) {
            onProgress.run();
        }
        if (queue.isRetired()) {
            if (queue.busy() == 0 || queue.isClosed()) {
                idle.complete(null);
            }
        } else if (pipeline.relief().canFinishGivingBack()) {
            pipeline.relief().giveBack(scheduler.context().clock().nanos());
        }
    }

    public TopicPartition partition() {
        return queue.partition();
    }

    /** The token for its commits. Needs no lock. */
    public PartitionFeed feed() {
        return pipeline.reader().feed();
    }

    /** Whether it has been opened and not retired. Needs no lock. */
    public boolean isOpen() {
        return queue.isOpen();
    }

    /** Lets records flow. */
    public void open() {
        change(() -> {
            queue.setPaused(scheduler.context().live().isPaused(partition()));
            queue.open();
        });
    }

    /** Goes on with the feed that answers {@link PartitionOwner#readFrom}. */
    public void continueAt(PartitionFeed feed) {
        change(() -> {
            pipeline.reader().continueAt(feed);
            // A commit under the old feed's token may have been left out.
            queue.progressed();
        });
    }

    /** Goes on with a feed that starts further on, because retention has removed what lay between. */
    public void skipTo(PartitionFeed feed) {
        change(() -> {
            pipeline.reader().skipTo(feed);
            queue.progressed();
        });
    }

    /** Answers {@link PartitionOwner#findLogStart}. */
    public void logStartsAt(long abandoned, long logStart) {
        change(() -> pipeline.logStartsAt(abandoned, logStart));
    }

    private void change(Runnable change) {
        lock.execute(change);
        housekeeper.start();
        intake.bell().ring();
    }

    /** Null if nothing has changed since the last call. */
    public @Nullable Progress takeProgress() {
        return lock.<@Nullable Progress>read(() -> queue.isUncommitted() ? queue.takeProgress() : null);
    }

    /** Whether its progress may have changed since it was last taken. */
    public boolean isUncommitted() {
        return lock.read(queue::isUncommitted);
    }

    public Progress progress() {
        return lock.read(queue::takeProgress);
    }

    /** Has the progress committed again, whether or not it has changed. */
    public void recommit() {
        lock.execute(queue::progressed);
    }

    /** Skips or dead-letters one record. A call that is running for it is interrupted. */
    public CompletableFuture<Void> giveUp(long offset, OnFailure action) {
        housekeeper.start();
        return lock.read(() -> {
            closeRuns();
            CompletableFuture<Void> answer = scheduler.giveUps().request(queue, offset, action);
            interrupt(delivery -> delivery.queue() == queue && delivery.record().offset() == offset);
            return answer;
        });
    }

    /** Starts no more calls. The future completes, under the lock, when none is running or the work is closed. */
    public CompletableFuture<Void> retire() {
        lock.execute(() -> {
            queue.retire();
            if (queue.busy() > 0) {
                closeRuns();
            }
            feed().setPaused(true);
        });
        return idle;
    }

    private void closeRuns() {
        scheduler.runs().closeAll(scheduler.context().clock().nanos());
    }

    /** The runs must be closed. */
    private void interrupt(Predicate<Delivery> which) {
        scheduler.runs().calling(which).forEach(CallRun::interrupt);
    }

    /**
     * Fixes the progress of retired work, and frees what it holds.
     *
     * @param interrupt whether to interrupt the calls that are still running
     * @return how many records are still running
     */
    public int close(boolean interrupt) {
        return lock.read(() -> {
            if (interrupt && queue.busy() > 0) {
                interrupt(delivery -> delivery.queue() == queue);
            }
            if (queue.isClosed()) {
                return 0;
            }
            scheduler.openCalls().forget(queue);
            intake.remove(pipeline);
            queue.close();
            return queue.busy();
        });
    }

    /** When the oldest acknowledgment that is missing became the oldest, or {@link Clock#NEVER}. */
    public long unacknowledgedSince() {
        return lock.read(
                () -> queue.isClosed() ? Clock.NEVER : queue.acknowledgments().missingSince());
    }

    /** How many delivered records lack an acknowledgment that would cover them. */
    public long unacknowledged() {
        return lock.read(() -> queue.isClosed() ? 0 : queue.acknowledgments().missingCount());
    }

    /** Whether one of its calls still occupies a thread. */
    public boolean isRunning() {
        return lock.read(() ->
                !scheduler.runs().calling(delivery -> delivery.queue() == queue).isEmpty());
    }

    /** How many of its records are running, suspended or being dead-lettered. */
    public int busy() {
        return lock.read(queue::busy);
    }

    public PartitionReport report(String clientId, long committed) {
        boolean stalled = housekeeper.stalls().containsKey(partition());
        return lock.read(() -> housekeeper.inspector().report(pipeline, clientId, committed, stalled));
    }
}
