package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records that must run one after another: those of one key, or of one partition. Some may have been taken by a thread,
 * and the rest wait here in offset order. A record that waits for a retry or for its dead letter stays at the head, and
 * so holds the others back.
 */
final class Lane {

    private final long keyHash;
    /** Made when first needed, since most keys never have a second record. */
    private @Nullable ArrayDeque<QueuedRecord> waiting;

    private int taken;
    private long takenBy;
    private boolean listed;

    Lane(long keyHash) {
        this.keyHash = keyHash;
    }

    long keyHash() {
        return keyHash;
    }

    int waitingCount() {
        return waiting == null ? 0 : waiting.size();
    }

    boolean isUnused() {
        return taken == 0 && head() == null;
    }

    boolean canStart() {
        QueuedRecord head = taken == 0 ? head() : null;
        return head != null && head.state() == QueuedRecord.READY;
    }

    boolean isHeldByAWait() {
        QueuedRecord head = head();
        return head != null && head.state() == QueuedRecord.WAITING;
    }

    /** Whether it can start, with a record that has failed before. */
    boolean canRetry() {
        return canStart() && requireNonNull(head()).attempt() > 1;
    }

    /** Whether a new record may join this filling at once, because all that it must follow are in there. */
    boolean isOpenTo(TakenRecords target) {
        return (taken == 0 || takenBy == target.serial()) && head() == null;
    }

    private @Nullable QueuedRecord head() {
        if (waiting == null) {
            return null;
        }
        QueuedRecord head = waiting.peek();
        while (head != null && head.state() == QueuedRecord.GONE) {
            waiting.remove();
            head = waiting.peek();
        }
        return head;
    }

    /** Whether it is in a list of lanes that can start. */
    boolean isListed() {
        return listed;
    }

    void setListed(boolean isListed) {
        listed = isListed;
    }

    void append(QueuedRecord record) {
        waiting().addLast(record);
    }

    /** Notes that records of this lane have gone into the filling. */
    void lend(int records, TakenRecords target) {
        taken += records;
        takenBy = target.serial();
    }

    /** Lends out the ready records at its head, as far as there is room. Returns whether there was any. */
    boolean takeInto(TakenRecords target) {
        int before = taken;
        for (QueuedRecord head = head();
                head != null && head.state() == QueuedRecord.READY && target.offer(head);
                head = head()) {
            waiting().remove();
            lend(1, target);
        }
        return taken > before;
    }

    /** A record that was lent out has come back: finished, or to wait here again. */
    void takeBack(QueuedRecord record) {
        taken--;
        if (record.state() != QueuedRecord.GONE) {
            insert(record);
        }
    }

    void takeBackFinished(int records) {
        taken -= records;
    }

    /** Records nearly always come back in reverse order, and then this takes one step. */
    private void insert(QueuedRecord record) {
        ArrayDeque<QueuedRecord> queue = waiting();
        List<QueuedRecord> earlier = new ArrayList<>(0);
        while (!queue.isEmpty() && queue.element().offset() < record.offset()) {
            earlier.add(queue.remove());
        }
        queue.addFirst(record);
        for (int i = earlier.size() - 1; i >= 0; i--) {
            queue.addFirst(earlier.get(i));
        }
    }

    /** Lets go of the records that have left memory, before their objects are used again. */
    void purge() {
        if (waiting != null) {
            waiting.removeIf(record -> record.state() == QueuedRecord.GONE);
        }
    }

    private ArrayDeque<QueuedRecord> waiting() {
        if (waiting == null) {
            waiting = new ArrayDeque<>(2);
        }
        return waiting;
    }
}
