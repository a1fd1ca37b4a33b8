package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.progress.Marks;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Shows that a history had parked keys in it, since otherwise its checks say nothing about them.
 *
 * @param keys how many keys a commit named as parked at a record of theirs that had failed
 * @param passedBy how many later records of other keys were finished between that commit and the stuck record's finish,
 *     for the key of each partition that was parked longest
 * @param inherited how many of those stuck records were finished by a member that had not tried them by that commit
 */
record Parking(int keys, long passedBy, int inherited) {

    static final Parking NONE = new Parking(0, 0, 0);

    static Parking in(PartitionHistory history) {
        Map<Integer, Long> parkedAt = new HashMap<>();
        for (PartitionHistory.Commit commit : history.commits()) {
            for (Marks.ParkedKey key : commit.parkedKeys()) {
                int offset = (int) key.offset();
                if (history.isRecord(offset) && history.keyHash(offset) == key.hash()) {
                    parkedAt.putIfAbsent(offset, commit.seenAt());
                }
            }
        }
        Map<Integer, Set<Integer>> failedUnder = new HashMap<>();
        for (Attempt attempt : history.attempts()) {
            if (attempt.result() == Attempt.Result.FAILED
                    && attempt.end() < parkedAt.getOrDefault(attempt.offset(), Long.MIN_VALUE)) {
                failedUnder
                        .computeIfAbsent(attempt.offset(), offset -> new HashSet<>())
                        .add(attempt.member());
            }
        }
        Set<Integer> stuck = failedUnder.keySet();
        return new Parking(
                (int) stuck.stream().map(history::keyHash).distinct().count(),
                stuck.stream()
                        .filter(offset -> history.finish(offset) != null)
                        .max(Comparator.comparingLong(offset -> history.finishedAt(offset) - parkedAt.get(offset)))
                        .map(offset -> passing(history, offset, parkedAt.get(offset)))
                        .orElse(0L),
                (int) stuck.stream()
                        .map(history::finish)
                        .filter(finish -> finish != null
                                && !failedUnder.get(finish.offset()).contains(finish.member()))
                        .count());
    }

    private static long passing(PartitionHistory history, int stuck, long parkedAt) {
        return IntStream.range(stuck + 1, history.end())
                .mapToLong(history::finishedAt)
                .filter(at -> at > parkedAt && at < history.finishedAt(stuck))
                .count();
    }

    Parking plus(Parking other) {
        return new Parking(keys + other.keys, passedBy + other.passedBy, inherited + other.inherited);
    }
}
