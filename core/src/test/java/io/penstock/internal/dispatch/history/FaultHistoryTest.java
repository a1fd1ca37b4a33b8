package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.dispatch.MutatedCopy;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.listener.Ordering;
import io.penstock.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("long")
class FaultHistoryTest {

    private static final Trial.Load LOAD = new Trial.Load(4, 3000, 4, 100, Trial.SHORT_SESSION_MS);
    private static KafkaCluster kafka;

    @TempDir
    Path directory;

    @BeforeAll
    static void startBroker() {
        kafka = Trial.impatientBroker();
    }

    @AfterAll
    static void stopBroker() {
        kafka.close();
    }

    @ParameterizedTest
    @MethodSource("io.penstock.internal.dispatch.history.GracefulHistoryTest#modesAndProtocols")
    void killedAndFrozenMembersAndAKilledBrokerLoseNothing(Mode mode, String protocol) {
        long seed = Long.getLong("seed", 1) + (mode + protocol).hashCode();
        List<String> faults = new ArrayList<>(List.of("kill", "freeze", "leave", "broker"));
        Random random = new Random(seed);
        Collections.shuffle(faults, random);
        try (Trial trial = new Trial(kafka, directory, protocol, seed, LOAD).withEveryShape()) {
            Faults composed = new Faults(trial, random);
            for (String fault : faults) {
                while (trial.members().size() < 2) {
                    trial.join(mode);
                }
                trial.letPass(500 + random.nextInt(1000));
                int victim = trial.members().get(random.nextInt(2));
                switch (fault) {
                    case "kill" -> trial.kill(victim);
                    case "freeze" -> composed.freeze(victim);
                    case "leave" -> trial.leave(victim);
                    default -> composed.killTheBroker(kafka);
                }
            }

            Verdict verdict = trial.finish(mode.ordering);

            assertThat(verdict.violations()).as("after %s", faults).isEmpty();
            assertThat(verdict.records()).isGreaterThanOrEqualTo(2000);
        }
    }

    @Test
    void committingPastARunningCallIsCaught() throws IOException {
        Set<Violation> found = violationsOfMutant(
                OffsetTracker.class.getName(), "positionOf(base),", "positionOf(frontier),", Faults::passHeldCalls);

        assertThat(found).contains(Violation.COMMIT_PAST_UNFINISHED);
    }

    @Test
    void anOwnerThatForgetsInheritedMarksIsCaught() throws IOException {
        Set<Violation> found = violationsOfMutant(
                OffsetTracker.class.getName(),
                "if (inherited != null) {",
                "if (false) {",
                faults -> faults.stickKeys(false));

        assertThat(found).contains(Violation.REPEAT);
    }

    @Test
    void anOwnerThatForgetsInheritedParkedKeysIsCaught() throws IOException {
        Set<Violation> found = violationsOfMutant(
                OffsetTracker.class.getName(),
                "new ParkedKeys(inherited)",
                "new ParkedKeys(null)",
                faults -> faults.stickKeys(false));

        assertThat(found).contains(Violation.LOST, Violation.COMMIT_PAST_UNFINISHED);
    }

    @Test
    void deliveringAbortedRecordsIsCaught() throws IOException {
        Set<Violation> found = violationsOfMutant(
                "io.penstock.internal.record.BatchDecoder",
                "aborted != null && aborted.covers(header)",
                "false",
                faults -> faults.holdATransaction(false));

        assertThat(found).contains(Violation.ABORTED_DELIVERED);
    }

    @Test
    void aStatusThatHidesAnOpenTransactionIsCaught() throws IOException {
        Set<Violation> found = violationsOfMutant(
                "io.penstock.internal.dispatch.runtime.StandstillStalls",
                "standstill.duration().compareTo(stallTimeout) >= 0",
                "false",
                faults -> faults.holdATransaction(true));

        assertThat(found).contains(Violation.SILENT_STALL);
    }

    private Set<Violation> violationsOfMutant(String className, String original, String broken, Consumer<Faults> fault)
            throws IOException {
        Path classes = MutatedCopy.compile(className, original, broken, directory);
        try (Trial trial = new Trial(kafka, directory, "classic", 1, new Trial.Load(2, 1000, 400, 200, 45_000))) {
            trial.prependToClassPath(classes);
            trial.join(Mode.POOL_BY_KEY);
            fault.accept(new Faults(trial, new Random(1)));
            return trial.finish(Ordering.KEY).violations().keySet();
        }
    }
}
