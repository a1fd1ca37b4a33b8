package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.queue.PartitionQueue;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Set;

/** The queues that had work when they were last looked at, in the order of their turns. */
final class ReadyQueues implements Iterable<PartitionQueue> {

    private final ArrayDeque<PartitionQueue> turns = new ArrayDeque<>();
    private final Set<PartitionQueue> members = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Gives the queue the last turn, if it has work and no turn yet. */
    void offer(PartitionQueue queue) {
        if (!members.contains(queue) && queue.hasWork()) {
            members.add(queue);
            turns.addLast(queue);
        }
    }

    /** Removes the queue whose turn it is. */
    PartitionQueue next() {
        PartitionQueue queue = turns.remove();
        members.remove(queue);
        return queue;
    }

    void moveToFront(PartitionQueue queue) {
        if (turns.peekFirst() != queue && members.contains(queue)) {
            turns.removeLastOccurrence(queue);
            turns.addFirst(queue);
        }
    }

    int size() {
        return turns.size();
    }

    @Override
    public Iterator<PartitionQueue> iterator() {
        return turns.iterator();
    }
}
