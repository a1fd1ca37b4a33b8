package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Publishing.AT_LEAST_ONCE;
import static io.penstock.internal.dispatch.history.Publishing.EXACTLY_ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.Ordering;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OutputCheckerTest {

    // Keys, named by how many results their records have.
    private static final int NONE = 3;
    private static final int ONE = 0;
    private static final int ALSO_ONE = 1;
    private static final int THREE = 5;

    private static final int KILLED = 0;
    private static final int SUCCESSOR = 1;

    private final Attempt first = success(KILLED, 0);
    private final Attempt firstAgain = success(SUCCESSOR, 0);
    private final Attempt second = success(SUCCESSOR, 1);

    private List<Attempt> attempts = List.of(first, firstAgain, second);
    private List<Mishap> mishaps = List.of(new Mishap(KILLED, 5));
    private List<Integer> letters = List.of();
    private Publishing publishing = EXACTLY_ONCE;
    private Ordering ordering = Ordering.KEY;
    private OutputChecker.Counts counts;

    private static Attempt success(int member, int offset) {
        return new Attempt(member, offset, 0, 10 + offset, 20, Attempt.Result.SUCCEEDED);
    }

    private static ResultRecord result(Attempt call, int index) {
        return new ResultRecord(0, call.offset(), call.member(), call.start(), index);
    }

    private Set<Violation> check(int firstKey, int secondKey, ResultRecord... results) {
        OutputChecker checker = new OutputChecker(publishing, ordering, mishaps);
        checker.check(
                new PartitionHistory(new int[] {firstKey, secondKey}, attempts, List.of()), List.of(results), letters);
        counts = checker.counts();
        return checker.violations.keySet();
    }

    @Test
    void aRecordNeedsAllResultsOfOneCallHoweverOftenItRan() {
        assertThat(check(THREE, NONE, result(first, 0), result(first, 1), result(first, 2)))
                .isEmpty();
        assertThat(counts).isEqualTo(new OutputChecker.Counts(3, 0, 0));
        assertThat(check(ONE, ONE, result(firstAgain, 0))).containsExactly(Violation.RESULT_LOST);
        assertThat(counts).isEqualTo(new OutputChecker.Counts(1, 1, 0));
        assertThat(check(THREE, NONE, result(first, 0), result(first, 1))).containsExactly(Violation.RESULT_LOST);
        assertThat(check(THREE, NONE, result(first, 0), result(firstAgain, 1), result(firstAgain, 2)))
                .containsExactly(Violation.RESULT_LOST);
    }

    @Test
    void noMishapExcusesARepeatUnderExactlyOnce() {
        assertThat(check(ONE, NONE, result(first, 0), result(firstAgain, 0)))
                .containsExactly(Violation.RESULT_REPEATED);
        assertThat(check(ONE, NONE, result(first, 0), result(first, 0))).containsExactly(Violation.RESULT_REPEATED);
        assertThat(counts).isEqualTo(new OutputChecker.Counts(2, 0, 1));
    }

    @Test
    void withoutTransactionsOnlyAMishapExcusesARepeat() {
        publishing = AT_LEAST_ONCE;
        ResultRecord[] withALateRepeat = {result(firstAgain, 0), result(second, 0), result(first, 0)};

        assertThat(check(ONE, ONE, withALateRepeat)).isEmpty();
        assertThat(counts.repeated()).isOne();
        mishaps = List.of();
        assertThat(check(ONE, ONE, withALateRepeat)).containsExactly(Violation.RESULT_REPEATED);
    }

    @Test
    void resultsKeepTheOrderOfTheirKeyAndOfTheirCall() {
        assertThat(check(ONE, ALSO_ONE, result(second, 0), result(first, 0))).isEmpty();
        assertThat(check(ONE, ONE, result(second, 0), result(first, 0))).containsExactly(Violation.RESULT_OUT_OF_ORDER);
        assertThat(check(THREE, NONE, result(first, 1), result(first, 0), result(first, 2)))
                .containsExactly(Violation.RESULT_OUT_OF_ORDER);
        ordering = Ordering.NONE;
        assertThat(check(ONE, ONE, result(second, 0), result(first, 0))).isEmpty();
    }

    @Test
    void aResultMustComeFromACallThatSucceeded() {
        for (Attempt.Result ending : List.of(Attempt.Result.CUT_OFF, Attempt.Result.FAILED)) {
            Attempt unsuccessful = new Attempt(KILLED, 0, 0, 1, 1, ending);
            attempts = List.of(unsuccessful, first);

            assertThat(check(ONE, NONE, result(unsuccessful, 0))).containsExactly(Violation.RESULT_WITHOUT_SUCCESS);
        }
    }

    @Test
    void anAbortedRecordHasNoResults() {
        assertThat(check(PartitionHistory.NO_RECORD, NONE)).isEmpty();
        assertThat(check(PartitionHistory.NO_RECORD, NONE, result(first, 0)))
                .containsExactly(Violation.ABORTED_DELIVERED);
    }

    @Test
    void oneDeadLetterTakesThePlaceOfTheResults() {
        letters = List.of(0);
        assertThat(check(ONE, NONE)).isEmpty();
        assertThat(check(ONE, NONE, result(first, 0))).containsExactly(Violation.WRONGLY_DEAD_LETTERED);
        letters = List.of(0, 0);
        assertThat(check(ONE, NONE)).containsExactly(Violation.DEAD_LETTER_REPEATED);
        assertThat(counts.repeated()).isOne();
        letters = List.of(1, 0);
        assertThat(check(ONE, ONE)).containsExactly(Violation.RESULT_OUT_OF_ORDER);
    }

    @Test
    void aResultIsReadAsItWasWritten() {
        ResultRecord result = new ResultRecord(1, 2, 3, 4, 5);

        assertThat(ResultRecord.decode(result.encode("output", ONE).value())).isEqualTo(result);
    }
}
