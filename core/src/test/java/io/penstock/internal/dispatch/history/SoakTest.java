package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.Mode;
import io.penstock.listener.Ordering;
import io.penstock.testkit.KafkaCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("soak")
class SoakTest {

    private static final int FAULTS = Integer.getInteger("faults", 100);
    private static final long RECORDS_PER_FAULT = 100_000;
    private static final long RECORDS = FAULTS * RECORDS_PER_FAULT;
    private static final boolean EXACTLY_ONCE = Boolean.getBoolean("exactlyOnce");

    private static final Trial.Load LOAD = new Trial.Load(12, 35_000, 4, 2000, Trial.SHORT_SESSION_MS)
            .publishing(EXACTLY_ONCE ? Publishing.EXACTLY_ONCE : Publishing.NONE);

    private static final int FAULTS_PER_ROUND = 20;
    private static final long HEAP_GROWTH_ALLOWED = 8 << 20;

    private final long seed = Long.getLong("seed", 1);
    private final Random random = new Random(seed);
    private final Map<String, Integer> faults = new TreeMap<>();

    /** Members of both models share the group. The first is never ended, so that its memory can be followed. */
    @Test
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    void tenMillionRecordsAndAHundredFaultsLoseNothingInFlatMemory(@TempDir Path directory) throws Exception {
        String protocol = System.getProperty("protocol", "classic");
        List<Long> heap = new ArrayList<>();
        long start = System.nanoTime();
        try (KafkaCluster kafka = Trial.impatientBroker();
                Trial trial = new Trial(kafka, directory, protocol, seed, LOAD)) {
            int veteran = trial.join(Mode.POOL_BY_KEY);
            Faults composed = new Faults(trial, random).sparing(veteran);
            for (int fault = 1; fault <= FAULTS; fault++) {
                long before = Math.max(5000, RECORDS_PER_FAULT * fault - trial.traffic.sent());
                if (EXACTLY_ONCE) {
                    // Most faults in a transaction wait for timeouts, which at the full rate would double the records.
                    trial.traffic.thinOutFrom(trial.traffic.sent() + before + RECORDS_PER_FAULT);
                }
                trial.letPass(before);
                int number = fault;
                Step.take(
                        "fault " + number,
                        () -> faults.merge(
                                EXACTLY_ONCE
                                        ? strikeATransaction(kafka, trial, composed, number)
                                        : strike(kafka, trial, composed, number),
                                1,
                                Integer::sum));
                if (fault % FAULTS_PER_ROUND == 0) {
                    trial.drain();
                    heap.add(trial.heapBytes(veteran));
                    trial.traffic.resume();
                }
            }

            Verdict verdict = trial.finish(Ordering.KEY);

            System.out.printf(
                    "Soak: %s in %d s, faults %s, heap bytes %s%n",
                    verdict, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start), faults, heap);
            assertThat(verdict.violations()).isEmpty();
            assertThat(verdict.output().results() > 0).isEqualTo(EXACTLY_ONCE);
            assertThat(verdict.parking().keys()).isPositive();
            assertThat(verdict.records()).isGreaterThanOrEqualTo(RECORDS);
            assertThat(Collections.max(heap)).isLessThan(heap.get(0) + HEAP_GROWTH_ALLOWED);
        }
    }

    /** Each round has one of every fault in a transaction, and the usual faults between them. */
    private String strikeATransaction(KafkaCluster kafka, Trial trial, Faults composed, int number) {
        TransactionFaults inTransactions = new TransactionFaults(trial);
        switch (number % FAULTS_PER_ROUND) {
            case 1:
                inTransactions.loseAnswers(anyOfSeveral(trial, composed));
                return "answers to a commit lost";
            case 4:
                inTransactions.delayAnswers(anyOfSeveral(trial, composed));
                return "answer to a commit late";
            case 8:
                inTransactions.killBeforeItsCommit(newestOfSeveral(trial, composed));
                return "member killed in a transaction";
            case 10:
                int newest = newestOfSeveral(trial, composed);
                inTransactions.killTheCoordinator(trial.members().get(0), newest, kafka::killAndStartAll);
                return "transaction coordinator killed";
            case 11:
                inTransactions.freezePastTheTransactionTimeout(anyOfSeveral(trial, composed));
                return "member frozen past its transaction";
            case 14:
                inTransactions.loseCommits(anyOfSeveral(trial, composed));
                return "commits lost";
            case 18:
                int zombie =
                        trial.join(MemberSetup.of(composed.anyMember().mode()).asPatient());
                assertThat(inTransactions.freezeBeforeItsOffsets(zombie)).isNotEqualTo(Errors.NONE);
                trial.leave(zombie);
                return "zombie's offsets";
            default:
                return strike(kafka, trial, composed, number);
        }
    }

    private int anyOfSeveral(Trial trial, Faults composed) {
        newestOfSeveral(trial, composed);
        return trial.members().get(random.nextInt(trial.members().size()));
    }

    private static int newestOfSeveral(Trial trial, Faults composed) {
        List<Integer> members = trial.members();
        return members.size() == 1 ? trial.join(composed.anyMember()) : members.get(members.size() - 1);
    }

    /** Each round has one of every fault that takes long. */
    private String strike(KafkaCluster kafka, Trial trial, Faults composed, int number) {
        switch (number % FAULTS_PER_ROUND) {
            case 3:
                composed.stopBesideASlowMember();
                return "slow member";
            case 6:
                composed.holdATransaction(random.nextBoolean());
                return "open transaction";
            case 10:
                composed.killTheBroker(kafka);
                return "broker killed";
            case 13:
                composed.restartAStaticMember(random.nextBoolean());
                return "static member restarted";
            case 16:
                composed.stickKeys(random.nextBoolean());
                return "stuck keys";
            default:
                return strikeAMember(trial, composed);
        }
    }

    private String strikeAMember(Trial trial, Faults composed) {
        List<Integer> members = trial.members();
        int dice = random.nextInt(10);
        if (members.size() == 1 || (members.size() == 2 && dice < 2)) {
            trial.join(composed.anyMember());
            return "member joined";
        }
        if (dice < 5) {
            composed.freeze(members.get(random.nextInt(members.size())));
            return "member frozen";
        }
        int victim = members.get(1 + random.nextInt(members.size() - 1));
        if (dice < 8) {
            trial.kill(victim);
            return "member killed";
        }
        trial.leave(victim);
        return "member left";
    }
}
