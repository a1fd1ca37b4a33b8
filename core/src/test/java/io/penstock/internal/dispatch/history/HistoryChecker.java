package io.penstock.internal.dispatch.history;

import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Holds one partition's history against the promises of what must never happen. */
final class HistoryChecker {

    /** The first example of each violation. */
    final Map<Violation, String> violations = new EnumMap<>(Violation.class);

    long repeats;

    private final Ordering ordering;
    private final List<Mishap> mishaps;

    HistoryChecker(Ordering ordering, List<Mishap> mishaps) {
        this.ordering = ordering;
        this.mishaps = mishaps;
    }

    void check(PartitionHistory history, List<Integer> deadLetters) {
        history.attempts().stream()
                .filter(attempt -> !history.isRecord(attempt.offset()))
                .forEach(attempt -> report(Violation.ABORTED_DELIVERED, attempt.toString()));
        List<Attempt> byStart = history.attempts().stream()
                .filter(attempt -> history.isRecord(attempt.offset()))
                .toList();
        checkRepeats(history.end(), byStart);
        checkCompleteness(history, Set.copyOf(deadLetters));
        checkCommits(history);
        byStart.stream().collect(Collectors.groupingBy(this::lane)).values().forEach(lane -> {
            checkOrder(lane, history);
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

    private void checkRepeats(int end, List<Attempt> byStart) {
        Attempt[] finished = new Attempt[end];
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
    }

    private void checkCompleteness(PartitionHistory history, Set<Integer> deadLetters) {
        for (int offset = 0; offset < history.end(); offset++) {
            Attempt finish = history.finish(offset);
            boolean succeeded = finish != null && finish.result() == Attempt.Result.SUCCEEDED;
            if (!history.isRecord(offset)) {
                if (deadLetters.contains(offset)) {
                    report(Violation.ABORTED_DELIVERED, "the dead letter of offset " + offset);
                }
            } else if (!succeeded && !deadLetters.contains(offset)) {
                report(Violation.LOST, "offset " + offset);
            } else if (deadLetters.contains(offset) && (succeeded || finish == null)) {
                report(Violation.WRONGLY_DEAD_LETTERED, "offset " + offset);
            }
        }
    }

    private void checkCommits(PartitionHistory history) {
        long[] allBelowFinishedAt = history.allBelowFinishedAt();
        for (PartitionHistory.Commit commit : history.commits()) {
            long reach = commit.reach();
            if (reach > history.end() || allBelowFinishedAt[commit.offset()] > commit.seenAt()) {
                report(Violation.COMMIT_PAST_UNFINISHED, commit.toString());
                continue;
            }
            for (int offset = commit.offset(); offset < reach; offset++) {
                if (history.finishedAt(offset) > commit.seenAt()
                        && commit.marks().isFinished(offset, history.keyHash(offset))) {
                    report(Violation.COMMIT_PAST_UNFINISHED, "the mark for " + offset + " in " + commit);
                    break;
                }
            }
        }
    }

    /** No mishap excuses starting a record before the one ahead of it has been finished by somebody. */
    private void checkOrder(List<Attempt> lane, PartitionHistory history) {
        int[] offsets =
                lane.stream().mapToInt(Attempt::offset).sorted().distinct().toArray();
        for (Attempt attempt : lane) {
            int place = Arrays.binarySearch(offsets, attempt.offset());
            if (place > 0 && history.finishedAt(offsets[place - 1]) > attempt.start()) {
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
        return Mishap.anyExcuses(mishaps, attempt);
    }

    private void report(Violation violation, String example) {
        violations.putIfAbsent(violation, example);
    }
}
