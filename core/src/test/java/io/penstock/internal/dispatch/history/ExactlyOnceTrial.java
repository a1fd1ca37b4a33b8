package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.Mode;
import io.penstock.testkit.KafkaClients;
import java.nio.file.Path;
import java.util.Random;
import org.apache.kafka.common.protocol.Errors;

/** Takes an exactly-once group through each of the {@link TransactionFaults}. Old brokers are given the same trial. */
public final class ExactlyOnceTrial {

    static final Trial.Load LOAD =
            new Trial.Load(4, 1000, 400, 200, Trial.SHORT_SESSION_MS).publishing(Publishing.EXACTLY_ONCE);

    private ExactlyOnceTrial() {}

    /**
     * In the pool, keys stay parked from the first fault to the last.
     *
     * @param kafka must allow a session of two seconds, and should look for expired transactions every second
     * @param killCoordinator kills the broker and starts it again; null to leave this fault out
     */
    public static void run(KafkaClients kafka, Path directory, Mode mode, String protocol, Runnable killCoordinator) {
        long seed = Long.getLong("seed", 1);
        try (Trial trial = new Trial(kafka, directory, protocol, seed, LOAD).withEveryShape()) {
            TransactionFaults faults = new TransactionFaults(trial);
            int first = trial.launch(MemberSetup.tight(mode));
            int second = trial.join(MemberSetup.tight(mode));
            trial.awaitAssigned(first);
            if (mode == Mode.POOL_BY_KEY) {
                Step.take("parking", new Faults(trial, new Random(seed))::parkKeys);
            }

            Step.take("lost answers", () -> faults.loseAnswers(first));
            Step.take("late answers", () -> faults.delayAnswers(second));
            Step.take("lost commits", () -> faults.loseCommits(first));
            Step.take("frozen past the timeout", () -> faults.freezePastTheTransactionTimeout(second));
            if (killCoordinator != null) {
                Step.take("coordinator killed", () -> faults.killTheCoordinator(first, second, killCoordinator));
            }
            Step.take("member killed", () -> faults.killBeforeItsCommit(first));
            int patient = trial.join(MemberSetup.of(mode).asPatient());
            Step.take("fenced", () -> faults.fenceBeforeItsCommit(patient));
            Step.take("late commit", () -> faults.freezeUntilItsSuccessorAsks(patient, second));
            Step.take(
                    "zombie",
                    () -> assertThat(faults.freezeBeforeItsOffsets(patient)).isNotEqualTo(Errors.NONE));
            Step.take("rebalance", () -> {
                Errors answer = faults.rebalanceBeforeItsOffsets(patient, second);
                // The consumer protocol accepts an older epoch for partitions that the member has kept.
                if (protocol.equals("classic")) {
                    assertThat(answer).isNotEqualTo(Errors.NONE);
                }
            });
            trial.switches.healKeys();

            Verdict verdict = finish(trial, mode);
            assertThat(verdict.repeats()).isPositive();
            if (mode == Mode.POOL_BY_KEY) {
                assertThat(verdict.parking().inherited()).isPositive();
            }
        }
    }

    static Verdict finish(Trial trial, Mode mode) {
        trial.group.awaitADeadLetter();
        Verdict verdict = trial.finish(mode.ordering);
        System.out.println(verdict);
        assertThat(verdict.violations()).isEmpty();
        assertThat(verdict.output().results()).isPositive();
        assertThat(verdict.deadLetters()).isPositive();
        return verdict;
    }
}
