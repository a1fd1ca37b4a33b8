package io.penstock.internal.dispatch.schedule;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.offsets.Marks;
import io.penstock.internal.dispatch.offsets.OffsetTracker;
import io.penstock.internal.dispatch.offsets.Progress;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.OnFailure;
import io.penstock.listener.Ordering;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken stretch of work on a partition, and so the token of its tasks: an assignment, a seek and a truncation each
 * begin another. It starts held back, is opened, and ends by being retired and then closed. Public methods take the
 * scheduler's lock.
 */
public final class Claim {

    final Scheduler scheduler;
    final Intake intake;
    final OffsetTracker tracker;
    final Backlog backlog;
    final ClaimMemory memory;
    final Acknowledgments acknowledgments = new Acknowledgments(this);
    final Source source;

    /** Its tasks that a hand-over waits for. */
    int busy;

    /** Whether a thread is reading its feed, without the lock. */
    boolean decoding;

    boolean inRotation;
    boolean paused;

    /** No call starts any more. */
    volatile boolean retired;

    /** No result counts any more. */
    boolean closed;

    /** Whether a record has been finished since the watch last looked. */
    boolean moving;

    /** Whether it has given back its queued records, and is to read no more for now. */
    boolean shed;

    long shedAt;
    final long createdAt = System.nanoTime();

    /** The latest task whose dead letter was refused. */
    @Nullable
    Task unsentLetter;

    String letterProblem = "";

    private final TopicPartition partition;
    private final CompletableFuture<Void> idle = new CompletableFuture<>();
    private final Position start;
    private volatile boolean opened;
    private boolean changed;
    private volatile long committed = -1;

    Claim(Intake intake, PartitionFeed feed, @Nullable Marks marks) {
        this.intake = intake;
        scheduler = intake.scheduler;
        partition = feed.partition();
        start = feed.start().position();
        source = new Source(this, feed);
        tracker = new OffsetTracker(feed.start().position(), marks);
        memory = new ClaimMemory(this, intake.budget);
        ListenerContext context = scheduler.context;
        backlog = context.pooled && context.settings.ordering() != Ordering.PARTITION
                ? new KeyOrder(tracker, memory, context)
                : new PartitionOrder();
        paused = context.controls.isPaused(partition);
    }

    public TopicPartition partition() {
        return partition;
    }

    /** The very object that its first feed started at. */
    public Position start() {
        return start;
    }

    /** Whether it has been opened and not retired. */
    public boolean isOpen() {
        return opened && !retired;
    }

    /** The token for its commits. */
    public PartitionFeed feed() {
        return source.feed();
    }

    /** The last offset that the broker has confirmed, or -1. */
    public long committed() {
        return committed;
    }

    public void committed(long offset) {
        committed = offset;
    }

    /** Lets records flow. */
    public void open() {
        scheduler.locked(() -> {
            opened = true;
            followPause();
        });
    }

    /** Goes on with a new feed if it follows the present one without going back over finished records. */
    public boolean continueWith(PartitionFeed feed) {
        return scheduler.read(() -> source.continueWith(feed));
    }

    /** Null if nothing has changed since the last call. */
    public @Nullable Progress takeProgress() {
        return scheduler.<@Nullable Progress>read(() -> {
            boolean report = changed;
            changed = false;
            return report ? tracker.progress() : null;
        });
    }

    public Progress progress() {
        return scheduler.read(tracker::progress);
    }

    /** Has the progress committed again, whether or not it has changed. */
    public void recommit() {
        scheduler.locked(this::changed);
    }

    /** Skips or dead-letters one record. */
    public CompletableFuture<Void> giveUp(long offset, OnFailure action) {
        return scheduler.read(() -> scheduler.outcomes.giveUps.order(this, offset, action));
    }

    /** Starts no more calls. The future completes, under the lock, when none is running or the claim is closed. */
    public CompletableFuture<Void> retire() {
        scheduler.locked(() -> {
            if (!retired) {
                retired = true;
                if (busy > 0) {
                    scheduler.closeRuns();
                }
                feed().setPaused(true);
                noteIfIdle();
            }
        });
        return idle;
    }

    /** Whether delivered records lack their acknowledgment, and have not lacked it for longer than this. */
    public boolean expectsAcknowledgment(long nanos) {
        return scheduler.read(() ->
                !closed && acknowledgments.areMissing() && System.nanoTime() - acknowledgments.missingSince() < nanos);
    }

    /**
     * Fixes the progress of a retired claim, and frees what it holds.
     *
     * @param interrupt whether to interrupt the calls that are still running
     * @return how many records are still running
     */
    public int close(boolean interrupt) {
        return scheduler.read(() -> {
            if (interrupt && busy > 0) {
                scheduler.interrupt(task -> task.chunk.claim() == this);
            }
            if (closed) {
                return 0;
            }
            for (Task task : memory.troubled()) {
                dismiss(requireNonNull(task.trouble));
            }
            memory.clear();
            intake.remove(this);
            closed = true;
            idle.complete(null);
            return busy;
        });
    }

    private void dismiss(Trouble trouble) {
        trouble.cancelTimer();
        scheduler.outcomes.leaveSuspension(trouble);
        if (trouble.order != null) {
            trouble.order
                    .done()
                    .completeExceptionally(new IllegalStateException(partition + " has been handed over or moved"));
        }
    }

    /** How many delivered records lack their acknowledgment in thread-per-consumer. */
    public long unacknowledged() {
        return scheduler.read(() -> closed ? 0 : tracker.openThrough(acknowledgments.deliveredThrough()));
    }

    /** Whether one of its calls still occupies a thread. */
    public boolean isRunning() {
        return scheduler.read(() -> scheduler.runs.stream()
                .anyMatch(run -> run.active && run.current().stream().anyMatch(task -> task.chunk.claim() == this)));
    }

    /** How many of its records are running, suspended or being dead-lettered. */
    public int busy() {
        return scheduler.read(() -> busy);
    }

    public ClaimReport report(String clientId) {
        return scheduler.read(() -> ClaimReport.of(this, clientId));
    }

    boolean awaitsOpening() {
        return !opened && !retired;
    }

    boolean mayRun() {
        return opened && !paused && !retired;
    }

    void followPause() {
        paused = scheduler.context.controls.isPaused(partition);
        if (paused) {
            feed().setPaused(true);
        }
        scheduler.reconsider(this);
        intake.bell.ring();
    }

    void progressed() {
        moving = true;
        shed = false;
        changed();
    }

    void changed() {
        changed = true;
        intake.onProgress.run();
    }

    void noteIfIdle() {
        if (retired && busy == 0 && !source.isRewinding()) {
            idle.complete(null);
        }
    }
}
