package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.dispatch.MutatedCopy;
import io.penstock.listener.Ordering;
import io.penstock.testkit.Broker;
import io.penstock.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ResultsHistoryTest {

    private static KafkaCluster kafka;

    private final long seed = Long.getLong("seed", 1);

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

    /** The compatibility tests take the other model, and the classic protocol, through the same trial. */
    @Test
    void eachResultIsSeenOnceWhateverHappensToItsTransaction() {
        ExactlyOnceTrial.run(kafka, directory, Mode.POOL_BY_KEY, "consumer", null);
    }

    @Test
    void eachResultIsSeenOnceWhenAnotherBrokerTakesOverFromAKilledCoordinator() {
        try (KafkaCluster three = KafkaCluster.builder()
                        .brokers(3)
                        .config("transaction.state.log.replication.factor", "3")
                        .start();
                Trial trial = new Trial(three, directory, "consumer", seed, ExactlyOnceTrial.LOAD).withEveryShape()) {
            int first = trial.launch(MemberSetup.of(Mode.OWN_THREAD));
            int second = trial.join(Mode.OWN_THREAD);
            trial.awaitAssigned(first);
            trial.group.awaitProgress();
            Faults.awaitAllReplicasInSync(three);

            new TransactionFaults(trial).killTheCoordinator(first, second, () -> replaceTheCoordinator(three));

            ExactlyOnceTrial.finish(trial, Mode.OWN_THREAD);
        }
    }

    /** The old one comes back as a follower, because the admin client would wait a minute for a leader that is gone. */
    private static void replaceTheCoordinator(KafkaCluster cluster) {
        Broker old = coordinator(cluster);
        old.kill();
        Waits.eventually().ignoreExceptions().until(() -> coordinator(cluster) != old);
        old.start();
    }

    private static Broker coordinator(KafkaCluster cluster) {
        return cluster.broker(cluster.describe("__transaction_state")
                .partitions()
                .get(0)
                .leader()
                .id());
    }

    @Test
    void aMemberThatDoesNotKnowOfItsRemovalCommitsNothing() {
        try (Trial trial = trialWithLongSessions()) {
            assertThat(expelAMemberUnawares(trial)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);

            assertThat(ExactlyOnceTrial.finish(trial, Mode.POOL_BY_KEY).repeats())
                    .isPositive();
        }
    }

    @Test
    void committingWithoutTheGenerationIsCaught() throws IOException {
        Path classes = MutatedCopy.compile(
                "io.penstock.internal.dispatch.produce.TransactionalSender",
                "sendOffsetsToTransaction(offsets, member)",
                "sendOffsetsToTransaction(offsets,"
                        + " new org.apache.kafka.clients.consumer.ConsumerGroupMetadata(member.groupId()))",
                directory);
        try (Trial trial = trialWithLongSessions()) {
            trial.prependToClassPath(classes);
            expelAMemberUnawares(trial);

            assertThat(trial.finish(Ordering.KEY).violations()).containsKey(Violation.RESULT_REPEATED);
        }
    }

    private Trial trialWithLongSessions() {
        Trial.Load load = new Trial.Load(2, 1000, 4, 100, 300_000).publishing(Publishing.EXACTLY_ONCE);
        return new Trial(kafka, directory, "classic", seed, load);
    }

    private static Errors expelAMemberUnawares(Trial trial) {
        int zombie = trial.launch(new MemberSetup(Mode.POOL_BY_KEY, false, "zombie").asPatient());
        trial.join(Mode.POOL_BY_KEY);
        trial.awaitAssigned(zombie);
        return new TransactionFaults(trial).expelUnawares(zombie);
    }

    @Test
    void withoutTransactionsAKillLosesNoResultThatWasStillOnItsWay() {
        Trial.Load load = ExactlyOnceTrial.LOAD.publishing(Publishing.AT_LEAST_ONCE);
        try (Trial trial = new Trial(kafka, directory, "classic", seed, load).withEveryShape()) {
            int pool = trial.launch(MemberSetup.of(Mode.POOL_BY_KEY).asPatient());
            int ownThread = trial.launch(MemberSetup.of(Mode.OWN_THREAD).asPatient());
            trial.join(MemberSetup.of(Mode.POOL_BY_KEY).asPatient());
            for (int victim : new int[] {pool, ownThread}) {
                trial.awaitAssigned(victim);
                new TransactionFaults(trial).killBeforeItsResultsArrive(victim);
            }

            assertThat(ExactlyOnceTrial.finish(trial, Mode.POOL_BY_KEY).repeats())
                    .isPositive();
        }
    }
}
