package io.penstock.internal.dispatch.schedule;

import java.util.ArrayDeque;

/** Runs a partition's records one after another. */
final class PartitionOrder extends Backlog {

    private final ArrayDeque<Task> returned = new ArrayDeque<>(1);
    private int taken;

    @Override
    boolean hasWork() {
        return taken == 0 && (fresh() > 0 || !returned.isEmpty());
    }

    @Override
    boolean hasOlderWork() {
        return !returned.isEmpty();
    }

    @Override
    void take(Run run) {
        int before = run.size();
        if (run.takeFrom(returned)) {
            while (fresh() > 0 && run.room() > 0) {
                Chunk chunk = head();
                int from = cursor();
                int count = Math.min(run.room(), chunk.size - from);
                if (chunk.hasGivenUp) {
                    for (int i = from; i < from + count; i++) {
                        run.add(chunk.task(i));
                    }
                } else {
                    run.addAll(chunk, from, count);
                }
                advance(count);
            }
        }
        taken += run.size() - before;
    }

    @Override
    void release(Task task) {
        taken--;
    }

    @Override
    void putBack(Task task) {
        returned.addFirst(task);
        taken--;
    }

    @Override
    void dropOlderAbove(long offset) {
        returned.removeIf(task -> task.offset > offset);
    }
}
