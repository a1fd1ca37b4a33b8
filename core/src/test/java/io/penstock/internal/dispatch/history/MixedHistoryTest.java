package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.Ordering;
import io.penstock.testkit.KafkaCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Members of both models, most of them short of memory, meet the faults of {@link Faults} in a seeded order. */
@Tag("long")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MixedHistoryTest {

    private static final int PARTITIONS = 6;
    private static final int SESSION_MS = 5000;

    private final long seed = Long.getLong("seed", 1);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void stopsBesideSlowMembersAndStuckKeysRepeatNothing(String protocol) {
        KafkaCluster kafka = KafkaCluster.shared();
        Random random = new Random(seed + protocol.hashCode());
        try (Trial trial = new Trial(kafka, directory, protocol, seed, load(45_000)).withEveryShape()) {
            Faults faults = new Faults(trial, random);
            takeInSeededOrder(
                    faults,
                    random,
                    new Step("slow member", faults::stopBesideASlowMember),
                    new Step("stuck keys", () -> faults.stickKeys(false)));
            // It comes last because a static member that has stopped keeps its partitions for a whole session.
            faults.restartAStaticMember(false);

            Verdict verdict = finish(trial);

            assertThat(verdict.repeats()).isZero();
            assertThat(faults.heldRebalances()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void killsTransactionsStuckKeysAndAStaleBrokerLoseNothingAndNoStallIsSilent(String protocol) {
        Random random = new Random(seed + protocol.hashCode());
        try (KafkaCluster kafka = Trial.brokers(3, SESSION_MS);
                Trial trial = new Trial(kafka, directory, protocol, seed, load(SESSION_MS)).withEveryShape()) {
            Faults faults = new Faults(trial, random);
            trial.join(faults.anyMember());
            takeInSeededOrder(
                    faults,
                    random,
                    new Step("stale broker", () -> faults.cutOffTheCoordinator(kafka)),
                    new Step("static member", () -> faults.restartAStaticMember(true)),
                    new Step("commit", () -> faults.holdATransaction(true)),
                    new Step("abort", () -> faults.holdATransaction(false)),
                    new Step("stuck keys", () -> faults.stickKeys(true)));

            Verdict verdict = finish(trial);

            // Each of the two transactions leaves a marker in every partition, which a broker may write twice.
            assertThat(verdict.undeliverable())
                    .isGreaterThanOrEqualTo(PARTITIONS * (Traffic.RECORDS_IN_TRANSACTION + 2));
        }
    }

    private static Trial.Load load(int sessionTimeoutMs) {
        return new Trial.Load(PARTITIONS, 1000, 400, 200, sessionTimeoutMs);
    }

    private static void takeInSeededOrder(Faults faults, Random random, Step... steps) {
        List<Step> order = new ArrayList<>(List.of(steps));
        Collections.shuffle(order, random);
        for (Step step : order) {
            faults.letSomePass();
            step.take();
        }
    }

    private static Verdict finish(Trial trial) {
        Verdict verdict = trial.finish(Ordering.KEY);
        System.out.println(verdict);
        assertThat(verdict.violations()).isEmpty();
        assertThat(verdict.parking().keys()).isGreaterThanOrEqualTo(PARTITIONS);
        assertThat(verdict.parking().passedBy()).isGreaterThan(Faults.PASSING);
        assertThat(verdict.parking().inherited()).isGreaterThanOrEqualTo(PARTITIONS);
        return verdict;
    }
}
