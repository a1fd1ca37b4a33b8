package io.penstock.internal.dispatch.schedule;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/**
 * The tasks that one thread has taken in one go: a batch for one call, or records for a series of calls. Each thread has
 * one and refills it.
 *
 * <p>The thread claims each call through an atomic counter, and needs no lock. A claim says that the calls before it have
 * succeeded, so the holder of the lock can finish those, or close the run and take the rest back, while a call blocks.
 */
final class Run {

    private static final VarHandle CLAIMS = claimsHandle();
    private static final int CLOSED = Integer.MIN_VALUE;
    private static final Task[] NONE = {};
    private static final Comparator<Task> BY_OFFSET = Comparator.comparingLong(task -> task.offset);

    final boolean batch;
    final Thread thread = Thread.currentThread();

    /** Whether it has tasks that the scheduler has not settled. */
    boolean active;

    /** Whether it has outlasted its expected time, and no longer counts as using a processor. */
    boolean slow;

    /** Whether its current call has been interrupted, so that a normal return proves nothing. */
    boolean interrupted;

    long startedAt;

    /** When the current call was first seen. */
    long progressAt;

    /** The tasks before this one have been finished. */
    int settled;

    private Task[] tasks = NONE;
    private int size;
    private int limit;
    private long serial;
    private boolean closed;

    @SuppressWarnings("UnusedVariable") // Reached through CLAIMS.
    private volatile int claims;

    Run(boolean batch) {
        this.batch = batch;
    }

    private static VarHandle claimsHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Run.class, "claims", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    void begin(long number, int maxTasks) {
        serial = number;
        limit = maxTasks;
        // A new array each time: stores into a young one skip the collector's barrier, and an idle thread pins nothing.
        tasks = NONE;
        size = 0;
        settled = 0;
        interrupted = false;
        closed = false;
        CLAIMS.set(this, 0);
    }

    /** Tells this filling from all others. */
    long serial() {
        return serial;
    }

    int size() {
        return size;
    }

    int room() {
        return limit - size;
    }

    Task task(int i) {
        return tasks[i];
    }

    /** Takes the task, unless an operator has given it up. There must be room. */
    void add(Task task) {
        if (task.state == Task.QUEUED) {
            if (size == tasks.length) {
                tasks = Arrays.copyOf(tasks, Math.min(limit, Math.max(16, 16 * size)));
            }
            tasks[size++] = task;
            task.taken = true;
            task.filtered = false;
            task.moveTo(Task.RUNNING);
        }
    }

    /** Takes consecutive tasks of a chunk, which must all be queued. There must be room. */
    void addAll(Chunk chunk, int from, int count) {
        if (size + count > tasks.length) {
            tasks = Arrays.copyOf(tasks, Math.max(size + count, Math.min(limit, 2 * size)));
        }
        System.arraycopy(chunk.tasks, from, tasks, size, count);
        for (int i = size; i < size + count; i++) {
            Task task = tasks[i];
            task.taken = true;
            task.filtered = false;
            task.state = Task.RUNNING;
        }
        size += count;
        chunk.claim().busy += count;
    }

    /** Takes tasks that may have failed before from the queue's head, and says whether that emptied it. */
    boolean takeFrom(ArrayDeque<Task> queue) {
        for (Task task = queue.peek(); task != null; task = queue.peek()) {
            int allowed = task.trouble == null ? limit : Math.min(limit, task.trouble.batchLimit);
            if (size >= allowed) {
                return false;
            }
            limit = allowed;
            add(queue.remove());
        }
        return true;
    }

    void sortBatchFrom(int from) {
        if (batch) {
            Arrays.sort(tasks, from, size, BY_OFFSET);
        }
    }

    /** For the run's own thread: the number of its next call, or a negative one if the run has been closed. */
    int claim() {
        return (int) CLAIMS.getAndAdd(this, 1);
    }

    /** How many tasks belong to calls that have begun. */
    int begun() {
        return closed ? size : begun((int) CLAIMS.getVolatile(this));
    }

    private int begun(int calls) {
        return batch && calls > 0 ? size : Math.min(calls, size);
    }

    /** How many tasks belong to calls before the last one begun, and so have succeeded. */
    int succeeded() {
        return batch ? 0 : Math.max(0, begun() - 1);
    }

    /** The tasks of the last call begun. */
    List<Task> current() {
        int end = begun();
        return List.of(Arrays.copyOfRange(tasks, batch ? 0 : Math.max(0, end - 1), end));
    }

    /** Lets no further call begin, and gives up the tasks not begun, the last one first. */
    void close(Consumer<Task> notBegun) {
        if (!closed) {
            int begun = begun((int) CLAIMS.getAndSet(this, CLOSED));
            closed = true;
            while (size > begun) {
                notBegun.accept(tasks[--size]);
            }
        }
    }

    /** Whether closing it might give tasks back. */
    boolean hasMoreCalls() {
        return !batch && begun() < size;
    }

    void end() {
        active = false;
        tasks = NONE;
        size = 0;
    }
}
