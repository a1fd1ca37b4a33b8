package io.penstock.internal.dispatch.history;

import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/** Holds what a {@code read_committed} reader sees of one partition's results and dead letters against its history. */
final class OutputChecker {

    /** The first example of each violation. */
    final Map<Violation, String> violations = new EnumMap<>(Violation.class);

    private final boolean exactlyOnce;
    private final boolean ordered;
    private final List<Mishap> mishaps;
    private long seen;
    private long lost;
    private long repeated;

    /**
     * @param results how many the reader saw
     * @param lost records with neither a dead letter nor all results of one call
     * @param repeated results and dead letters that the reader had seen before, from the same call or another
     */
    record Counts(long results, long lost, long repeated) {}

    OutputChecker(Publishing publishing, Ordering ordering, List<Mishap> mishaps) {
        exactlyOnce = publishing == Publishing.EXACTLY_ONCE;
        ordered = ordering != Ordering.NONE;
        this.mishaps = mishaps;
    }

    Counts counts() {
        return new Counts(seen, lost, repeated);
    }

    /** The results of each key, and the offsets of the dead letters, are in the order in which they were read. */
    void check(PartitionHistory history, List<ResultRecord> results, List<Integer> deadLetters) {
        seen += results.size();
        List<List<Attempt>> attempts = byOffset(history, history.attempts(), Attempt::offset);
        List<List<ResultRecord>> resultsByOffset = byOffset(history, results, ResultRecord::offset);
        List<List<Integer>> letters = byOffset(history, deadLetters, Integer::intValue);
        results.stream()
                .filter(result -> !history.isRecord(result.offset()))
                .forEach(result -> report(Violation.ABORTED_DELIVERED, result.toString()));
        for (int offset = 0; offset < history.end(); offset++) {
            if (history.isRecord(offset)) {
                List<ResultRecord> own = resultsByOffset.get(offset);
                checkResults(own, attempts.get(offset));
                checkLetters(letters.get(offset), own);
                if (letters.get(offset).isEmpty() && !isWhole(own, ResultRecord.countFor(history.key(offset)))) {
                    lost++;
                    report(Violation.RESULT_LOST, "offset " + offset + " has only " + own);
                }
            }
        }
        if (ordered) {
            checkOrder(history, results, ResultRecord::offset, ResultRecord::index);
            checkOrder(history, deadLetters, Integer::intValue, letter -> 0);
        }
    }

    private static <T> List<List<T>> byOffset(PartitionHistory history, List<T> items, ToIntFunction<T> offsetOf) {
        List<List<T>> found = new ArrayList<>(Collections.nCopies(history.end(), List.of()));
        for (T item : items) {
            int offset = offsetOf.applyAsInt(item);
            if (history.isRecord(offset)) {
                if (found.get(offset).isEmpty()) {
                    found.set(offset, new ArrayList<>(1));
                }
                found.get(offset).add(item);
            }
        }
        return found;
    }

    private void checkResults(List<ResultRecord> results, List<Attempt> attempts) {
        BitSet indexes = new BitSet();
        for (ResultRecord result : results) {
            if (attempts.stream()
                    .noneMatch(attempt -> result.isFrom(attempt) && attempt.result() == Attempt.Result.SUCCEEDED)) {
                report(Violation.RESULT_WITHOUT_SUCCESS, result + " after " + attempts);
            }
            if (indexes.get(result.index())) {
                repeated++;
                if (exactlyOnce || attempts.stream().noneMatch(attempt -> Mishap.anyExcuses(mishaps, attempt))) {
                    report(Violation.RESULT_REPEATED, results.toString());
                }
            }
            indexes.set(result.index());
        }
    }

    private void checkLetters(List<Integer> letters, List<ResultRecord> results) {
        if (letters.isEmpty()) {
            return;
        }
        repeated += letters.size() - 1;
        if (exactlyOnce && letters.size() > 1) {
            report(Violation.DEAD_LETTER_REPEATED, "offset " + letters.get(0));
        }
        if (!results.isEmpty()) {
            report(Violation.WRONGLY_DEAD_LETTERED, "offset " + letters.get(0) + " also has " + results);
        }
    }

    /** Whether one call alone has given all of the record's results. */
    private static boolean isWhole(List<ResultRecord> results, int expected) {
        if (expected <= 1) {
            return results.size() >= expected;
        }
        return results.stream()
                .distinct()
                .collect(Collectors.groupingBy(
                        result -> List.of(result.member(), result.callStart()), Collectors.counting()))
                .containsValue((long) expected);
    }

    /** Only the first sight of each counts, since a repeat is a violation of its own unless a mishap excuses it. */
    private <T> void checkOrder(
            PartitionHistory history, List<T> read, ToIntFunction<T> offsetOf, ToIntFunction<T> indexOf) {
        BitSet places = new BitSet();
        Map<Integer, Integer> latestByKey = new HashMap<>();
        for (T item : read) {
            int offset = offsetOf.applyAsInt(item);
            int place = offset * ResultRecord.MOST + indexOf.applyAsInt(item);
            if (history.isRecord(offset) && !places.get(place)) {
                places.set(place);
                int latest = latestByKey.merge(history.key(offset), place, Math::max);
                if (latest > place) {
                    report(Violation.RESULT_OUT_OF_ORDER, item + " after offset " + latest / ResultRecord.MOST);
                }
            }
        }
    }

    private void report(Violation violation, String example) {
        violations.putIfAbsent(violation, example);
    }
}
