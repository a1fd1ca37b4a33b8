package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Times are in seconds. The faults end at 0, and one member is sampled for a minute. */
class LivenessCheckerTest {

    private static final int SILENCE = (int) LivenessChecker.LONGEST_SILENCE.toSeconds();
    private static final int DEADLINE = (int) LivenessChecker.TIME_TO_FINISH.toSeconds();
    private static final List<StatusSample> SILENT = samples(second -> true, 1, second -> false);

    private static long nanos(int second) {
        return Duration.ofSeconds(second).toNanos();
    }

    private static List<StatusSample> samples(IntPredicate running, int owned, IntPredicate alarmed) {
        return IntStream.range(0, 60)
                .filter(running)
                .mapToObj(second -> new StatusSample(nanos(second), owned, alarmed.test(second)))
                .toList();
    }

    private static Attempt attempt(int offset, int second, Attempt.Result result) {
        return new Attempt(0, offset, offset, nanos(second), nanos(second), result);
    }

    private static Attempt success(int offset, int second) {
        return attempt(offset, second, Attempt.Result.SUCCEEDED);
    }

    private static Set<Violation> check(
            List<StatusSample> samples, int writtenAt, int committedAt, Attempt... attempts) {
        int end = attempts[attempts.length - 1].offset() + 1;
        LivenessChecker checker = new LivenessChecker(0, List.of(samples));
        List<PartitionHistory.Commit> commits = List.of(new PartitionHistory.Commit(nanos(committedAt), end, null));
        checker.check(
                0,
                new PartitionHistory(new int[end], List.of(attempts), commits),
                List.of(new LivenessChecker.Written(nanos(writtenAt), end)));
        return checker.violations.keySet();
    }

    @Test
    void allMustBeFinishedAndCommittedInTime() {
        assertThat(check(List.of(), 0, DEADLINE, success(0, DEADLINE))).isEmpty();
        assertThat(check(List.of(), 0, DEADLINE, success(0, DEADLINE + 1))).containsExactly(Violation.LATE);
        assertThat(check(List.of(), 0, DEADLINE + 1, success(0, 1))).containsExactly(Violation.LATE);
        assertThat(check(List.of(), 0, 1, success(1, 1))).containsExactly(Violation.LATE);
    }

    @Test
    void aPartitionMayStandStillInSilenceOnlyForTheTimeoutAndTheSlack() {
        assertThat(check(SILENT, 0, 60, success(0, SILENCE))).isEmpty();
        assertThat(check(SILENT, 0, 60, success(0, SILENCE + 1))).containsExactly(Violation.SILENT_STALL);
        assertThat(check(SILENT, 0, 60, success(0, SILENCE), success(1, 2 * SILENCE)))
                .isEmpty();
    }

    @Test
    void anAlarmAFreezeAnotherOwnerOrAnEmptyLogAccountsForAStandstill() {
        Attempt late = success(0, 2 * SILENCE);

        assertThat(check(samples(second -> true, 1, second -> second >= SILENCE), 0, 60, late))
                .isEmpty();
        assertThat(check(samples(second -> second < 5 || second > SILENCE, 1, second -> false), 0, 60, late))
                .isEmpty();
        assertThat(check(samples(second -> true, 2, second -> false), 0, 60, late))
                .isEmpty();
        assertThat(check(SILENT, SILENCE, 60, late)).isEmpty();
    }

    @Test
    void anAlarmThatEndsTooSoonDoesNot() {
        assertThat(check(samples(second -> true, 1, second -> second == 3), 0, 60, success(0, 2 * SILENCE)))
                .containsExactly(Violation.SILENT_STALL);
    }

    @Test
    void aStuckRecordMustBeReportedWhileOthersPass() {
        Attempt failure = attempt(0, 0, Attempt.Result.FAILED);

        assertThat(check(SILENT, 0, 60, failure, success(0, 2 * SILENCE), success(1, SILENCE)))
                .containsExactly(Violation.SILENT_STALL);
    }
}
