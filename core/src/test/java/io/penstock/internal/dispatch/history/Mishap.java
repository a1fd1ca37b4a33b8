package io.penstock.internal.dispatch.history;

import java.util.List;
import java.util.concurrent.TimeUnit;

/** The member was killed or frozen, had its commits tampered with, or reported that it had lost its partitions. */
record Mishap(int member, long at) {

    /** A member may act on a partition that it has lost for this long before and after the loss is noted. */
    private static final long EXCUSE_NANOS = TimeUnit.SECONDS.toNanos(30);

    static boolean anyExcuses(List<Mishap> mishaps, Attempt attempt) {
        return mishaps.stream()
                .anyMatch(mishap ->
                        mishap.member == attempt.member() && Math.abs(mishap.at - attempt.start()) < EXCUSE_NANOS);
    }
}
