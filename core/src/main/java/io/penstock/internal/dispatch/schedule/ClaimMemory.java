package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.produce.Diagnosis;
import io.penstock.internal.subscription.Position;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The chunks and histories that one claim holds, charged to its member's budget. */
final class ClaimMemory {

    /** A history with its error summary, its timer and its entry in the set. */
    private static final int TROUBLE_BYTES = 400;

    private final Claim claim;
    private final Budget budget;
    private final Set<Chunk> chunks = new LinkedHashSet<>();
    private final Set<Task> troubled = new LinkedHashSet<>();
    private long bytes;
    private long troubleBytes;

    ClaimMemory(Claim claim, Budget budget) {
        this.claim = claim;
        this.budget = budget;
    }

    long bytes() {
        return bytes;
    }

    boolean hasRoom() {
        return budget.hasRoom(bytes);
    }

    /** Whether starting more records could only add to histories that the budget has no room for. */
    boolean isFullOfTrouble() {
        return !troubled.isEmpty() && budget.isFullOfTrouble();
    }

    Set<Task> troubled() {
        return troubled;
    }

    void hold(Chunk chunk) {
        chunk.bytes = chunk.weigh();
        chunks.add(chunk);
        charge(chunk.bytes);
        budget.grown(this);
    }

    /** Drops one reference. */
    void release(Chunk chunk) {
        if (--chunk.references == 0 && chunks.remove(chunk)) {
            charge(-chunk.bytes);
            budget.recycle(chunk);
        }
    }

    /** The task's history, which begins now if it has none. */
    Trouble trouble(Task task, long attemptAt) {
        if (task.trouble == null) {
            task.trouble = new Trouble(attemptAt);
            troubled.add(task);
            chargeTrouble(TROUBLE_BYTES);
        }
        return task.trouble;
    }

    void diagnose(Trouble trouble, Diagnosis diagnosis) {
        trouble.diagnosis = diagnosis;
        chargeTrouble(diagnosis.bytes());
    }

    void untroubled(Task task, Trouble trouble) {
        troubled.remove(task);
        chargeTrouble(-TROUBLE_BYTES - (trouble.diagnosis == null ? 0 : trouble.diagnosis.bytes()));
    }

    private void chargeTrouble(long more) {
        if (!claim.closed) {
            troubleBytes += more;
            budget.countTrouble(more);
            charge(more);
        }
    }

    private void charge(long more) {
        if (!claim.closed) {
            bytes += more;
            budget.charge(more);
        }
    }

    @Nullable
    Task find(long offset) {
        return chunks.stream()
                .filter(chunk -> chunk.covers(offset))
                .flatMap(chunk -> chunk.unfinished().stream())
                .filter(task -> task.offset == offset)
                .findAny()
                .orElse(null);
    }

    /** Copies the few long-lived records out of chunks admitted before this time, so that those can go. */
    void compact(long admittedBefore) {
        List<Chunk> sparse = chunks.stream()
                .filter(chunk ->
                        chunk.admittedAt - admittedBefore < 0 && chunk.isSparse() && !claim.backlog.isFresh(chunk))
                .toList();
        for (Chunk chunk : sparse) {
            List<Task> tasks = chunk.unfinished();
            if (tasks.stream().noneMatch(task -> task.state == Task.RUNNING || task.state == Task.SENDING)) {
                tasks.forEach(this::moveOut);
            }
        }
    }

    private void moveOut(Task task) {
        Chunk from = task.chunk;
        Chunk copy = new Chunk(task);
        from.forget(task);
        task.chunk = copy;
        task.index = 0;
        hold(copy);
        release(from);
    }

    /** Drops the records above all that have begun. Returns where to read on from, or null if none could be dropped. */
    @Nullable
    Position shed() {
        List<Task> tasks =
                chunks.stream().flatMap(chunk -> chunk.unfinished().stream()).toList();
        long keepThrough = Math.max(
                Math.max(claim.tracker.highestFinished(), claim.acknowledgments.deliveredThrough()),
                tasks.stream()
                        .filter(task -> task.state != Task.QUEUED || task.trouble != null)
                        .mapToLong(task -> task.offset)
                        .max()
                        .orElse(-1));
        List<Task> dropped =
                tasks.stream().filter(task -> task.offset > keepThrough).toList();
        if (dropped.isEmpty() || claim.backlog.firstFreshOffset() <= keepThrough) {
            return null;
        }
        long from = dropped.stream().mapToLong(task -> task.offset).min().orElseThrow();
        claim.backlog.dropAbove(keepThrough);
        for (Task task : dropped) {
            task.state = Task.DONE;
            task.lane = null;
            release(task.chunk);
        }
        return claim.tracker.rewind(from);
    }

    /** Gives all back. The chunks are not used again, since an abandoned call may still read one. */
    void clear() {
        chargeTrouble(-troubleBytes);
        charge(-bytes);
        chunks.clear();
        troubled.clear();
    }
}
