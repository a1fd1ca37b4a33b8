package io.penstock.internal.dispatch.schedule;

import java.util.ArrayDeque;

/**
 * One partition's records that wait for their turn. Records that no run has looked at yet are "fresh", and stay in their
 * chunks; a subclass decides which may start. A task that an operator has given up meanwhile is passed over.
 */
abstract class Backlog {

    private final ArrayDeque<Chunk> chunks = new ArrayDeque<>();
    private int cursor;
    private int fresh;

    /** Whether {@link #take} might find something. */
    abstract boolean hasWork();

    /** Adds tasks to the run while it has room, each after all that it must follow. */
    abstract void take(Run run);

    /** A taken task is finished. */
    abstract void release(Task task);

    /** A taken task must run again, before those that follow it. Several come back in reverse order. */
    abstract void putBack(Task task);

    /** Whether tasks that are not fresh could start now. */
    abstract boolean hasOlderWork();

    /** Forgets the waiting tasks that are not fresh, above this offset. */
    abstract void dropOlderAbove(long offset);

    boolean isTooFarAhead() {
        return false;
    }

    /** Lets one fresh task start while the circuit breaker holds the others back. */
    void allowProbe() {}

    final void add(Chunk chunk) {
        chunks.add(chunk);
        fresh += chunk.size;
    }

    final int fresh() {
        return fresh;
    }

    /** The chunk of the next fresh task, of which there must be one. */
    final Chunk head() {
        return chunks.element();
    }

    /** Where in {@link #head} the next fresh task is. */
    final int cursor() {
        return cursor;
    }

    /** Moves past tasks of the head chunk. */
    final void advance(int tasks) {
        fresh -= tasks;
        cursor += tasks;
        if (cursor == head().size) {
            Chunk passed = chunks.remove();
            cursor = 0;
            passed.claim().memory.release(passed);
        }
    }

    final boolean isFresh(Chunk chunk) {
        return fresh > 0 && chunk.block.next().offset() > firstFreshOffset();
    }

    final long firstFreshOffset() {
        return fresh == 0 ? Long.MAX_VALUE : head().task(cursor).offset;
    }

    /** Forgets all waiting tasks above this offset, which must lie below the fresh ones. */
    final void dropAbove(long offset) {
        dropOlderAbove(offset);
        while (fresh > 0) {
            advance(head().size - cursor);
        }
    }
}
