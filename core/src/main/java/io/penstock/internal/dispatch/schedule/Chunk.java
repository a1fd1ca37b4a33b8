package io.penstock.internal.dispatch.schedule;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.offsets.OffsetTracker;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.subscription.Position;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decoded block and the tasks for its records. The poller owns it until it is admitted. */
final class Chunk {

    private static final int TASK_BYTES = 56;

    /** This object, its entry among its claim's chunks, and a place for its task in a queue. */
    private static final int OWN_BYTES = 160;

    final RecordBlock block;

    /** Whether it holds the copy of one long-lived record, and is never filled again. */
    final boolean single;

    /** In offset order. Null where a task has moved to a chunk of its own. */
    @Nullable
    Task[] tasks = new Task[0];

    int size;

    /** Its unfinished tasks, plus one until the backlog has looked at them all. */
    int references;

    /** What it has been charged to the budget with. */
    long bytes;

    /** Whether an operator has given up one of its records, which may then be fresh without being queued. */
    boolean hasGivenUp;

    long admittedAt;
    private @Nullable Claim claim;

    Chunk() {
        block = new RecordBlock();
        single = false;
    }

    /** Copies the task's record. */
    Chunk(Task task) {
        block = task.chunk.block.copyOf(task.index);
        single = true;
        claim = task.chunk.claim;
        tasks = new Task[] {task};
        size = 1;
        references = 1;
    }

    Claim claim() {
        return requireNonNull(claim);
    }

    Task task(int i) {
        return requireNonNull(tasks[i]);
    }

    /** Makes a task for each record in the block. */
    void prepare(Claim owner, boolean keyed) {
        claim = owner;
        hasGivenUp = false;
        size = block.count();
        if (tasks.length < size || tasks.length > 4 * size + 1024) {
            tasks = Arrays.copyOf(tasks, size);
        }
        for (int i = 0; i < size; i++) {
            Task task = tasks[i];
            if (task == null || task.trouble != null) {
                task = new Task(this);
                tasks[i] = task;
            }
            task.index = i;
            task.offset = block.offset(i);
            task.state = Task.QUEUED;
            task.keyHash = keyed ? KeyHash.of(block.data(), block.keyStart(i), block.keyLength(i)) : Task.NO_KEY;
        }
    }

    /** Registers the tasks, and leaves out those that the previous owner has finished. */
    void register(OffsetTracker tracker, long endOffset) {
        if (size > 0) {
            tracker.beginRecords(block.offset(0), block.leaderEpoch());
        }
        int kept = 0;
        for (int i = 0; i < size; i++) {
            Task task = task(i);
            if (task.offset < endOffset && tracker.open(task.offset)) {
                if (kept != i) {
                    tasks[i] = tasks[kept];
                    tasks[kept] = task;
                }
                kept++;
            }
        }
        size = kept;
        Position next = block.next();
        tracker.advance(next.offset() <= endOffset ? next : new Position(endOffset, Position.NO_EPOCH));
    }

    /** A copy, so that tasks may move while the caller goes through it. */
    List<Task> unfinished() {
        List<Task> found = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            Task task = tasks[i];
            if (task != null && task.state != Task.DONE) {
                found.add(task);
            }
        }
        return found;
    }

    /** Lets go of a task that has moved. */
    void forget(Task task) {
        int at = Math.min(task.index, size - 1);
        while (tasks[at] != task) {
            at--;
        }
        tasks[at] = null;
    }

    boolean covers(long offset) {
        return block.offset(0) <= offset && offset < block.next().offset();
    }

    long weigh() {
        return OWN_BYTES + block.retainedBytes() + (long) tasks.length * TASK_BYTES;
    }

    /** Whether copies of its unfinished records would take far less memory than it does. */
    boolean isSparse() {
        long copyBytes = block.data().length / block.count() + 3L * OWN_BYTES;
        return !single && references * copyBytes < bytes / 2;
    }
}
