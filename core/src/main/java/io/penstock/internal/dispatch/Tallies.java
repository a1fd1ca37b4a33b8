package io.penstock.internal.dispatch;

import java.util.concurrent.atomic.AtomicLongArray;

/** A listener's counts, which outlive a stop. Safe on any thread. */
@SuppressWarnings("EnumOrdinal")
public final class Tallies {

    private final AtomicLongArray counts = new AtomicLongArray(Tally.values().length);

    public void add(Tally tally, long amount) {
        if (amount != 0) {
            counts.addAndGet(tally.ordinal(), amount);
        }
    }

    public long get(Tally tally) {
        return counts.get(tally.ordinal());
    }
}
