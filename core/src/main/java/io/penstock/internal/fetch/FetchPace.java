package io.penstock.internal.fetch;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.LoopClock;

/**
 * How long one broker may keep each fetch, and how soon the next may follow. The wait has two meanings. With nothing to
 * read it is a long poll. With records in tiered storage it is, before Kafka 3.8, the deadline of the remote read, which
 * is thrown away when it is late. Owned by the engine thread.
 */
final class FetchPace {

    /**
     * What to ask of the broker.
     *
     * @param mayBeHeld whether the answer may take so long that other partitions should not wait for it
     */
    record Wait(int millis, int minBytes, boolean mayBeHeld) {}

    /** The wait for a fetch that may find nothing. It is short because other partitions are queued behind it. */
    private static final int GLANCE_MS = 25;

    /**
     * The wait for a fetch with a known backlog. It can be longer, because the broker answers as soon as it has read
     * the records.
     */
    private static final int READ_MS = 500;

    private static final int LONGEST_READ_MS = 16_000;

    /** A redirect, an error or a new leader each end a fetch early and empty, but not many in a row. */
    private static final int EARLY_ANSWERS_EXCUSED = 3;

    /** The broker answers as soon as a record arrives, so a longer wait delays none, and saves both sides' processors. */
    private static final int IDLE_MS = 2_000;

    private static final int EMPTY_POLLS_UNTIL_IDLE = 6;

    private final Wait longPoll;
    private final Wait idlePoll;
    private final Backoff afterEarlyAnswers;
    private int slowReadMs;
    private int earlyAnswers;
    private int emptyPolls;

    /** The last argument says whether an idle consumer may wait for longer than {@code maxWaitMs}. */
    FetchPace(LoopClock clock, int maxWaitMs, int minBytes, boolean mayWaitLonger) {
        this.longPoll = new Wait(maxWaitMs, minBytes, maxWaitMs > GLANCE_MS);
        this.idlePoll = mayWaitLonger && minBytes == 1 ? new Wait(IDLE_MS, minBytes, true) : longPoll;
        this.afterEarlyAnswers = new Backoff(clock, 5, 100);
    }

    boolean isDue() {
        return afterEarlyAnswers.isDue();
    }

    /**
     * Chooses the wait for a fetch.
     *
     * @param backlog whether it has a partition that is known to have records
     * @param leavesSomeOut whether partitions wait for their turn after it
     */
    Wait choose(boolean inSession, boolean backlog, boolean leavesSomeOut) {
        if (!backlog) {
            Wait poll = emptyPolls < EMPTY_POLLS_UNTIL_IDLE ? longPoll : idlePoll;
            return inSession && !leavesSomeOut
                    ? poll
                    : new Wait(Math.min(longPoll.millis(), GLANCE_MS), longPoll.minBytes(), false);
        }
        if (inSession && slowReadMs > 0) {
            return new Wait(slowReadMs, 1, true);
        }
        return inSession && !leavesSomeOut
                ? new Wait(longPoll.millis(), longPoll.minBytes(), false)
                : new Wait(READ_MS, 1, false);
    }

    /**
     * Learns from the answer to a session's fetch.
     *
     * @param empty whether it had no records at all
     * @param missedBacklog whether it had none for some partition that is known to have them
     */
    void answered(Wait wait, long tookMs, boolean empty, boolean missedBacklog) {
        boolean waitedInVain = empty && !missedBacklog && wait.mayBeHeld() && tookMs >= wait.millis() / 2;
        emptyPolls = waitedInVain ? Math.min(EMPTY_POLLS_UNTIL_IDLE, emptyPolls + 1) : 0;
        if (missedBacklog && tookMs >= wait.millis() * 0.9) {
            slowReadMs = (int) Math.min(LONGEST_READ_MS, Math.max(READ_MS, 2L * wait.millis()));
        } else if (!empty && tookMs < slowReadMs / 4) {
            slowReadMs = slowReadMs > READ_MS ? slowReadMs / 2 : 0;
        }
        // A broker that does not keep an empty fetch would otherwise be asked as fast as it can answer.
        if (!empty || wait.minBytes() == 0 || tookMs >= wait.millis() / 2) {
            earlyAnswers = 0;
            afterEarlyAnswers.reset();
        } else if (earlyAnswers < EARLY_ANSWERS_EXCUSED) {
            earlyAnswers++;
        } else {
            afterEarlyAnswers.fail();
        }
    }
}
