package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Attempt.Result.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.history.PartitionHistory.Commit;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.listener.Ordering;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HistoryCheckerTest {

    private static Attempt success(int member, int offset, long start, long end) {
        return new Attempt(member, offset, 0, start, end, Attempt.Result.SUCCEEDED);
    }

    private static Set<Violation> check(
            List<Mishap> mishaps, List<Integer> letters, int committedAtFive, Attempt... attempts) {
        HistoryChecker checker = new HistoryChecker(Ordering.KEY, mishaps);
        List<Commit> commits = List.of(new Commit(5, committedAtFive, null));
        checker.check(new PartitionHistory(new int[2], List.of(attempts), commits), letters);
        return checker.violations.keySet();
    }

    @Test
    void namesEachBrokenPromise() {
        Attempt first = success(0, 0, 1, 2);
        Attempt second = success(0, 1, 6, 8);

        assertThat(check(List.of(), List.of(), 1, first, second)).isEmpty();
        assertThat(check(List.of(), List.of(), 1, first)).containsExactly(Violation.LOST);
        assertThat(check(List.of(), List.of(1), 1, first, second)).containsExactly(Violation.WRONGLY_DEAD_LETTERED);
        assertThat(check(List.of(), List.of(), 2, first, second)).containsExactly(Violation.COMMIT_PAST_UNFINISHED);
        assertThat(check(List.of(), List.of(), 0, second, success(0, 0, 9, 10)))
                .containsExactly(Violation.OUT_OF_ORDER);
        assertThat(check(List.of(), List.of(), 1, first, second, success(1, 1, 9, 10)))
                .containsExactly(Violation.REPEAT);
        assertThat(check(List.of(), List.of(), 1, first, second, success(1, 1, 7, 10)))
                .contains(Violation.OVERLAP);
    }

    private static Set<Violation> check(int[] keys, Commit commit, Attempt... attempts) {
        HistoryChecker checker = new HistoryChecker(Ordering.KEY, List.of());
        checker.check(new PartitionHistory(keys, List.of(attempts), List.of(commit)), List.of());
        return checker.violations.keySet();
    }

    private static Attempt attempt(int member, int offset, int key, long at, Attempt.Result result) {
        return new Attempt(member, offset, key, at, at + 1, result);
    }

    /** Seen at time 5, with offset 0 committed and no holes. */
    private static Commit parking(int key, int from, int end) {
        List<Marks.ParkedKey> parked = List.of(new Marks.ParkedKey(PartitionHistory.hashOf(key), from));
        return new Commit(5, 0, new Marks(0, end, 0, new long[0], parked, 1, List.of(), List.of()));
    }

    @Test
    void abortedRecordsAreNotMissedAndMustNotBeDelivered() {
        int[] keys = {0, PartitionHistory.NO_RECORD};
        Commit all = new Commit(5, 2, null);

        assertThat(check(keys, all, success(0, 0, 1, 2))).isEmpty();
        assertThat(check(keys, all, success(0, 0, 1, 2), success(0, 1, 3, 4)))
                .containsExactly(Violation.ABORTED_DELIVERED);
    }

    @Test
    void theDeadLetterOfAnAbortedRecordCountsAsItsDelivery() {
        HistoryChecker checker = new HistoryChecker(Ordering.KEY, List.of());
        int[] keys = {0, PartitionHistory.NO_RECORD};

        checker.check(new PartitionHistory(keys, List.of(success(0, 0, 1, 2)), List.of()), List.of(1));

        assertThat(checker.violations).containsOnlyKeys(Violation.ABORTED_DELIVERED);
    }

    @Test
    void marksAreReadWithTheKeysInTheLog() {
        int[] keys = {7, 8};
        Attempt passing = attempt(0, 1, 8, 1, SUCCEEDED);
        Attempt healed = attempt(0, 0, 7, 9, SUCCEEDED);

        assertThat(check(keys, parking(7, 0, 2), passing, healed)).isEmpty();
        assertThat(check(keys, parking(7, 0, 2), passing)).containsExactly(Violation.LOST);
        assertThat(check(keys, parking(9, 0, 2), passing, healed)).containsExactly(Violation.COMMIT_PAST_UNFINISHED);
        // A parked key's offset speaks of records beyond the end of the marks too.
        assertThat(check(keys, parking(7, 1, 0), passing, healed)).containsExactly(Violation.COMMIT_PAST_UNFINISHED);
    }

    private static Parking parkingIn(Commit commit, Attempt... attempts) {
        return Parking.in(new PartitionHistory(new int[] {7, 8}, List.of(attempts), List.of(commit)));
    }

    @Test
    void parkingCountsOnlyWhatTheHistoryShows() {
        Attempt failure = attempt(0, 0, 7, 1, Attempt.Result.FAILED);
        Attempt passing = attempt(0, 1, 8, 6, SUCCEEDED);
        Attempt inherited = attempt(1, 0, 7, 9, SUCCEEDED);
        Commit parked = parking(7, 0, 0);

        assertThat(parkingIn(parked, failure, passing, inherited)).isEqualTo(new Parking(1, 1, 1));
        assertThat(parkingIn(parked, failure, passing, attempt(0, 0, 7, 9, SUCCEEDED)))
                .isEqualTo(new Parking(1, 1, 0));
        assertThat(parkingIn(parked, failure, inherited, attempt(1, 1, 8, 11, SUCCEEDED)))
                .isEqualTo(new Parking(1, 0, 1));
        assertThat(parkingIn(parking(9, 0, 0), failure, passing, inherited)).isEqualTo(Parking.NONE);
        assertThat(parkingIn(new Commit(5, 0, null), failure, passing, inherited))
                .isEqualTo(Parking.NONE);
    }

    @Test
    void aMishapExcusesOnlyRepeatsAndOverlapWithAnotherMember() {
        List<Mishap> frozen = List.of(new Mishap(0, 7));
        Attempt first = success(0, 0, 1, 2);
        Attempt second = success(0, 1, 6, 8);

        assertThat(check(frozen, List.of(), 1, first, second, success(1, 1, 7, 10)))
                .isEmpty();
        assertThat(check(frozen, List.of(), 1, first, second, success(0, 1, 7, 10)))
                .containsExactly(Violation.OVERLAP);
        assertThat(check(frozen, List.of(), 1, first)).containsExactly(Violation.LOST);
    }
}
