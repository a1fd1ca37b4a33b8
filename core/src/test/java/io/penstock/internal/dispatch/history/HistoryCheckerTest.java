package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.history.HistoryChecker.Violation;
import io.penstock.listener.Ordering;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HistoryCheckerTest {

    private static Attempt success(int member, int offset, long start, long end) {
        return new Attempt(member, offset, 0, start, end, Attempt.Result.SUCCEEDED);
    }

    private static Set<Violation> check(
            List<HistoryChecker.Mishap> mishaps, List<Integer> letters, int committedAtFive, Attempt... attempts) {
        HistoryChecker checker = new HistoryChecker(Ordering.KEY, mishaps);
        checker.check(2, List.of(attempts), letters, List.of(new HistoryChecker.Commit(5, committedAtFive, null)));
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

    @Test
    void aMishapExcusesOnlyRepeatsAndOverlapWithAnotherMember() {
        List<HistoryChecker.Mishap> frozen = List.of(new HistoryChecker.Mishap(0, 7));
        Attempt first = success(0, 0, 1, 2);
        Attempt second = success(0, 1, 6, 8);

        assertThat(check(frozen, List.of(), 1, first, second, success(1, 1, 7, 10)))
                .isEmpty();
        assertThat(check(frozen, List.of(), 1, first, second, success(0, 1, 7, 10)))
                .containsExactly(Violation.OVERLAP);
        assertThat(check(frozen, List.of(), 1, first)).containsExactly(Violation.LOST);
    }
}
