package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.listener.Ordering;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Holds one partition's history against the promises. */
final class HistoryChecker {

    /** A member may act on a partition that it has lost for this long before and after the loss is noted. */
    private static final long EXCUSE_NANOS = TimeUnit.SECONDS.toNanos(30);

    enum Violation {
        LOST,
        WRONGLY_DEAD_LETTERED,
        OUT_OF_ORDER,
        OVERLAP,
        COMMIT_PAST_UNFINISHED,
        REPEAT
    }

    /** What the broker held at some time before {@code seenAt}. */
    record Commit(long seenAt, int offset, Marks marks) {}

    /** The member was killed or frozen, or reported that it had lost its partitions. */
    record Mishap(int member, long at) {}

    /** The first example of each violation. */
    final Map<Violation, String> violations = new EnumMap<>(Violation.class);

    long repeats;

    private final Ordering ordering;
    private final List<Mishap> mishaps;

    HistoryChecker(Ordering ordering, List<Mishap> mishaps) {
        this.ordering = ordering;
        this.mishaps = mishaps;
    }

    void check(int records, List<Attempt> attempts, List<Integer> deadLetters, List<Commit> commits) {
        List<Attempt> byStart = attempts.stream()
                .sorted(Comparator.comparingLong(Attempt::start))
                .toList();
        Attempt[] finished = findFinishes(records, byStart);
        checkCompleteness(finished, Set.copyOf(deadLetters));
        checkCommits(finished, commits);
        byStart.stream().collect(Collectors.groupingBy(this::lane)).values().forEach(lane -> {
            checkOrder(lane, finished);
            checkOverlap(lane);
        });
    }

    private int lane(Attempt attempt) {
        return switch (ordering) {
            case KEY -> attempt.key();
            case PARTITION -> 0;
            case NONE -> attempt.offset();
        };
    }

    /** For each record, the attempt that finished it first. */
    private Attempt[] findFinishes(int records, List<Attempt> byStart) {
        Attempt[] finished = new Attempt[records];
        for (Attempt attempt : byStart) {
            Attempt earlier = finished[attempt.offset()];
            if (earlier != null) {
                repeats++;
                if (!isExcused(earlier) && !isExcused(attempt)) {
                    report(Violation.REPEAT, earlier + " and " + attempt);
                }
            }
            if (attempt.isFinal() && (earlier == null || attempt.end() < earlier.end())) {
                finished[attempt.offset()] = attempt;
            }
        }
        return finished;
    }

    private void checkCompleteness(Attempt[] finished, Set<Integer> deadLetters) {
        for (int offset = 0; offset < finished.length; offset++) {
            boolean succeeded = finished[offset] != null && finished[offset].result() == Attempt.Result.SUCCEEDED;
            if (!succeeded && !deadLetters.contains(offset)) {
                report(Violation.LOST, "offset " + offset);
            } else if (deadLetters.contains(offset) && (succeeded || finished[offset] == null)) {
                report(Violation.WRONGLY_DEAD_LETTERED, "offset " + offset);
            }
        }
    }

    private void checkCommits(Attempt[] finished, List<Commit> commits) {
        long[] allBelowFinishedAt = new long[finished.length + 1];
        allBelowFinishedAt[0] = Long.MIN_VALUE;
        for (int offset = 0; offset < finished.length; offset++) {
            allBelowFinishedAt[offset + 1] = Math.max(allBelowFinishedAt[offset], finishedAt(finished[offset]));
        }
        for (Commit commit : commits) {
            if (commit.offset() > finished.length || allBelowFinishedAt[commit.offset()] > commit.seenAt()) {
                report(Violation.COMMIT_PAST_UNFINISHED, commit.toString());
            } else if (commit.marks() != null) {
                for (int offset = commit.offset(); offset < commit.marks().end(); offset++) {
                    if (commit.marks().isFinished(offset, keyHash(finished[offset]))
                            && finishedAt(finished[offset]) > commit.seenAt()) {
                        report(Violation.COMMIT_PAST_UNFINISHED, "the mark for " + offset + " in " + commit);
                    }
                }
            }
        }
    }

    private static long keyHash(Attempt finish) {
        return finish == null
                ? KeyHash.NO_KEY
                : KeyHash.of(ByteBuffer.allocate(4).putInt(finish.key()).array(), 0, 4);
    }

    private static long finishedAt(Attempt finish) {
        return finish == null ? Long.MAX_VALUE : finish.end();
    }

    /** No mishap excuses starting a record before the one ahead of it has been finished by somebody. */
    private void checkOrder(List<Attempt> lane, Attempt[] finished) {
        int[] offsets =
                lane.stream().mapToInt(Attempt::offset).sorted().distinct().toArray();
        for (Attempt attempt : lane) {
            int place = Arrays.binarySearch(offsets, attempt.offset());
            if (place > 0 && finishedAt(finished[offsets[place - 1]]) > attempt.start()) {
                report(Violation.OUT_OF_ORDER, attempt + " before offset " + offsets[place - 1] + " was finished");
            }
        }
    }

    private void checkOverlap(List<Attempt> lane) {
        List<Attempt> running = new ArrayList<>();
        for (Attempt attempt : lane) {
            running.removeIf(other -> other.end() <= attempt.start());
            for (Attempt other : running) {
                if (other.member() == attempt.member() || (!isExcused(other) && !isExcused(attempt))) {
                    report(Violation.OVERLAP, other + " and " + attempt);
                }
            }
            running.add(attempt);
        }
    }

    private boolean isExcused(Attempt attempt) {
        return mishaps.stream()
                .anyMatch(mishap ->
                        mishap.member() == attempt.member() && Math.abs(mishap.at() - attempt.start()) < EXCUSE_NANOS);
    }

    private void report(Violation violation, String example) {
        violations.putIfAbsent(violation, example);
    }
}
