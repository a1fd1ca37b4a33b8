package io.penstock.internal.dispatch.queue;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The chunks that one partition keeps alive, charged to its member's budget. */
final class HeldChunks {

    private final MemoryBudget budget;
    private final MemoryBudget.Account account;
    private final Set<RecordChunk> chunks = new LinkedHashSet<>();

    HeldChunks(MemoryBudget budget, MemoryBudget.Account account) {
        this.budget = budget;
        this.account = account;
    }

    void hold(RecordChunk chunk) {
        chunks.add(chunk);
        account.chargeRecords(chunk.bytes());
    }

    /** Drops one reference. */
    void release(RecordChunk chunk) {
        release(chunk, 1);
    }

    /** Lets go of running records that have no history. Those of one chunk are next to each other. */
    void finishRunning(TakenRecords records, int from, int to) {
        for (int next = from; next < to; ) {
            RecordChunk chunk = records.get(next).chunk();
            int first = next;
            while (next < to && records.get(next).chunk() == chunk) {
                records.get(next++).moveFrom(QueuedRecord.RUNNING, QueuedRecord.GONE);
            }
            release(chunk, next - first);
        }
    }

    private void release(RecordChunk chunk, int references) {
        if (chunk.release(references)) {
            chunks.remove(chunk);
            account.chargeRecords(-chunk.bytes());
            budget.recycle(chunk);
        }
    }

    @Nullable
    QueuedRecord find(long offset) {
        return chunks.stream()
                .filter(chunk -> chunk.covers(offset))
                .flatMap(chunk -> chunk.unfinished().stream())
                .filter(record -> record.offset() == offset)
                .findAny()
                .orElse(null);
    }

    /** A copy, in offset order. */
    List<QueuedRecord> records(Predicate<QueuedRecord> which) {
        List<QueuedRecord> found = new ArrayList<>();
        for (RecordChunk chunk : chunks) {
            for (QueuedRecord record : chunk.unfinished()) {
                if (which.test(record)) {
                    found.add(record);
                }
            }
        }
        found.sort(Comparator.comparingLong(QueuedRecord::offset));
        return found;
    }

    /** Copies the remaining records out of these chunks, so that the chunks can go, unless a thread is reading one. */
    void compact(Predicate<RecordChunk> which) {
        chunks.stream().filter(which).toList().forEach(this::compact);
    }

    void compact(RecordChunk chunk) {
        if (chunk.unfinished().stream().noneMatch(HeldChunks::isBeingRead)) {
            evacuate(chunk);
        }
    }

    /** Copies out all that can be, so that these chunks go when the calls that are reading them now have ended. */
    void evacuate(Predicate<RecordChunk> which) {
        chunks.stream().filter(which).toList().forEach(this::evacuate);
    }

    private void evacuate(RecordChunk chunk) {
        for (QueuedRecord record : chunk.unfinished()) {
            if (!isBeingRead(record)) {
                hold(chunk.copyOut(record));
                release(chunk);
            }
        }
    }

    private static boolean isBeingRead(QueuedRecord record) {
        return record.isRunning() || record.isBeingSent();
    }

    /** The chunks are not used again, since an abandoned call may still read one. */
    void forgetAll() {
        chunks.clear();
    }
}
