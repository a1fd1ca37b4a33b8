package io.penstock.internal.dispatch.simulation;

import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import io.penstock.listener.Ordering;
import java.util.SplittableRandom;

/**
 * What one seed is about.
 *
 * @param stageBytes how many decoded bytes each member may hold
 * @param callNanos how long the usual call takes
 * @param stuckOneIn how rare the records are that fail until they are healed, or 0 for none
 * @param logChanges what happens to the logs, which in any one seed is either seeks or cuts
 */
record Scenario(
        Dispatch dispatch,
        Ordering ordering,
        int workers,
        int consumers,
        boolean batches,
        Completion completion,
        OnFailure onFailure,
        int partitions,
        int records,
        int keys,
        int batchRecords,
        int recordBytes,
        long stageBytes,
        int metadataChars,
        long callNanos,
        int stuckOneIn,
        LogChanges logChanges,
        int disturbances,
        Output output) {

    enum Completion {
        RETURN,
        STAGE,
        ACKNOWLEDGMENT
    }

    enum Output {
        NONE,
        RESULTS,
        TRANSACTIONS
    }

    enum LogChanges {
        SEEKS,
        CUTS
    }

    static Scenario of(SplittableRandom dice) {
        if (dice.nextInt(50) == 0) {
            return slowCallsOnLargeBatches(dice);
        }
        boolean pool = dice.nextInt(4) > 0;
        int partitions = 1 + dice.nextInt(3);
        Completion completion = pick(
                dice,
                Completion.RETURN,
                Completion.RETURN,
                Completion.RETURN,
                Completion.STAGE,
                Completion.ACKNOWLEDGMENT);
        // A cut rightly repeats the records that only lacked a later acknowledgment, which the ledger cannot tell from
        // a fault.
        boolean cuts = dice.nextInt(3) == 0 && (pool || completion != Completion.ACKNOWLEDGMENT);
        return new Scenario(
                pool ? Dispatch.POLL_THEN_THREAD_POOL : Dispatch.THREAD_PER_CONSUMER,
                pool
                        ? pick(dice, Ordering.KEY, Ordering.KEY, Ordering.KEY, Ordering.NONE, Ordering.PARTITION)
                        : Ordering.PARTITION,
                pick(dice, 1, 3, 8),
                pick(dice, 1, 1, 2),
                dice.nextInt(4) == 0,
                completion,
                pick(dice, OnFailure.RETRY, OnFailure.DEAD_LETTER),
                partitions,
                pick(dice, 30, 90, 180) / partitions,
                pick(dice, 1, 3, 12),
                pick(dice, 2, 8, 25),
                pick(dice, 10, 200, 1500),
                pick(dice, 4_000L, 16_000L, 50_000L, 1_000_000L),
                pick(dice, 4096, 4096, 4096, 4096, 110),
                pick(dice, Agenda.MICROSECOND, 50 * Agenda.MICROSECOND, 3 * Agenda.MILLISECOND),
                pick(dice, 0, 15, 50),
                cuts ? LogChanges.CUTS : LogChanges.SEEKS,
                dice.nextInt(12),
                pick(
                        dice,
                        Output.NONE,
                        Output.NONE,
                        Output.RESULTS,
                        completion == Completion.ACKNOWLEDGMENT ? Output.NONE : Output.TRANSACTIONS));
    }

    /** More partitions than the budget holds batches, each with one key, and a worker for each. */
    private static Scenario slowCallsOnLargeBatches(SplittableRandom dice) {
        return new Scenario(
                Dispatch.POLL_THEN_THREAD_POOL,
                pick(dice, Ordering.KEY, Ordering.PARTITION),
                8,
                1,
                false,
                Completion.RETURN,
                OnFailure.RETRY,
                6,
                40,
                1,
                40,
                1000,
                120_000,
                4096,
                200 * Agenda.MILLISECOND,
                0,
                LogChanges.SEEKS,
                0,
                Output.NONE);
    }

    @SafeVarargs
    private static <T> T pick(SplittableRandom dice, T... choices) {
        return choices[dice.nextInt(choices.length)];
    }

    boolean publishes() {
        return output != Output.NONE;
    }

    boolean isTransactional() {
        return output == Output.TRANSACTIONS;
    }

    boolean acknowledgesCumulatively() {
        return completion == Completion.ACKNOWLEDGMENT && dispatch == Dispatch.THREAD_PER_CONSUMER;
    }

    /** The most that one batch weighs once it is decoded, with arrays that have grown in steps. */
    long largestChunk() {
        return 2L * batchRecords * (recordBytes + 150) + 400;
    }
}
