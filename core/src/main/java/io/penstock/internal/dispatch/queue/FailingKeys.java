package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.ParkedKeys;
import io.penstock.internal.dispatch.time.Clock;
import java.util.HashMap;
import java.util.Map;

/**
 * The keys whose last record was given up and that have more to come, each with the time since when its records have been
 * failing. Their records run one after another, so the other keys may all have succeeded before the next one's turn.
 */
public final class FailingKeys {

    private final RecordOrder order;
    private final ParkedKeys parked;
    /** Nearly always empty, so that a success costs no look-up. */
    private final Map<Long, Long> since = new HashMap<>();

    FailingKeys(RecordOrder order, ParkedKeys parked) {
        this.order = order;
        this.parked = parked;
    }

    /** Since when all the records before this one in its key have failed and been given up, or {@link Clock#NEVER}. */
    public long since(QueuedRecord record) {
        return since.isEmpty() ? Clock.NEVER : since.getOrDefault(record.keyHash(), Clock.NEVER);
    }

    void succeeded(QueuedRecord record) {
        if (!since.isEmpty()) {
            since.remove(record.keyHash());
        }
    }

    /** The record must have left its lane. That an operator gave it up says nothing about its key. */
    void givenUp(QueuedRecord record) {
        long key = record.keyHash();
        if (record.request() == null && key != KeyHash.NO_KEY) {
            since.merge(key, requireNonNull(record.history()).judgedFrom(), Math::min);
        }
        forgetIfAtItsEnd(key);
    }

    void forgetIfAtItsEnd(long key) {
        if (order.waitingWith(key) == 0 && !parked.contains(key)) {
            since.remove(key);
        }
    }
}
