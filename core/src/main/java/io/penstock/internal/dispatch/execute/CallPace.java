package io.penstock.internal.dispatch.execute;

/** How long a listener's calls take lately, and so how many one thread should take at a time. */
final class CallPace {

    private static final long RUN_NANOS = 100_000;
    private static final int MAX_RUN = 1024;

    /** No call that waits for anything is as short as this. */
    private static final long BRIEF_NANOS = 3_000;

    private static final int SUSPENSION_REMEMBERED_CALLS = 64;
    private static final long REMEMBERED_CALLS = 16_384;
    private static final long REMEMBERED_NANOS = 1_000_000_000;

    private long calls;
    private long nanos;
    private int runSize = 1;
    private int callsUntilPlain;

    void record(int moreCalls, long moreNanos) {
        callsUntilPlain = Math.max(0, callsUntilPlain - moreCalls);
        calls += moreCalls;
        nanos += moreNanos;
        while (calls > REMEMBERED_CALLS || nanos > REMEMBERED_NANOS) {
            calls /= 2;
            nanos /= 2;
        }
        runSize = (int) Math.max(1, Math.min(Math.min(calls, MAX_RUN), RUN_NANOS * calls / (nanos + 1)));
    }

    /** A call that returns unfinished ends its run, so taking more is wasted. */
    void recordSuspension() {
        callsUntilPlain = SUSPENSION_REMEMBERED_CALLS;
    }

    /** Whether calls have lately returned before their work was done. */
    boolean isSuspending() {
        return callsUntilPlain > 0;
    }

    int runSize() {
        return isSuspending() ? 1 : runSize;
    }

    /** Whether calls only use the processor, so that more threads than processors would get in each other's way. */
    boolean isBrief() {
        // Handing work to another thread takes longer than that, and still waits for nothing.
        return runSize >= (isSuspending() ? 2 : RUN_NANOS / BRIEF_NANOS);
    }
}
