package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Trial.eventually;

import io.penstock.internal.dispatch.Mode;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.GroupState;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** The faults that take several steps. A seed picks their details, and each has ended when its method returns. */
final class Faults {

    /** So many offsets of each partition must pass its parked keys. */
    static final int PASSING = 300;

    private static final int NOBODY = -1;

    private final KafkaCluster kafka;
    private final Trial trial;
    private final Random random;
    private int spared = NOBODY;
    private int staticMembers;
    private int heldRebalances;

    Faults(KafkaCluster kafka, Trial trial, Random random) {
        this.kafka = kafka;
        this.trial = trial;
        this.random = random;
    }

    /** This member, which must be a pool, is never stopped or killed. */
    Faults sparing(int member) {
        spared = member;
        return this;
    }

    /** How often a long call was seen to hold up a rebalance. It does not if its member's session runs out. */
    int heldRebalances() {
        return heldRebalances;
    }

    MemberSetup anyMember() {
        return new MemberSetup(random.nextBoolean() ? Mode.OWN_THREAD : Mode.POOL_BY_KEY, random.nextBoolean(), "");
    }

    private static MemberSetup tightPool(String instanceId) {
        return new MemberSetup(Mode.POOL_BY_KEY, true, instanceId);
    }

    void letSomePass() {
        trial.letPass(200 + random.nextInt(800));
    }

    private List<Integer> othersThan(int kept) {
        return trial.members().stream()
                .filter(member -> member != kept && member != spared)
                .toList();
    }

    private void end(int member, boolean kill) {
        if (kill) {
            trial.kill(member);
        } else {
            trial.leave(member);
        }
    }

    /** One member's calls hold up the rebalance that a newcomer starts, and meanwhile a third member stops. */
    void stopBesideASlowMember() {
        int slow = trial.members().stream()
                .filter(member -> trial.setup(member).mode() == Mode.POOL_BY_KEY)
                .findFirst()
                .orElseGet(() -> trial.join(tightPool("")));
        othersThan(slow).stream().skip(1).forEach(trial::leave);
        int stopping = othersThan(slow).stream().findFirst().orElseGet(() -> trial.join(anyMember()));
        int newcomer = holdUpARebalance(slow);
        letSomePass();
        trial.leave(stopping);
        trial.switches.releaseCalls();
        trial.awaitAssigned(newcomer);
    }

    /** A static member goes while it gives partitions up, or just before, and returns under the same instance id. */
    void restartAStaticMember(boolean kill) {
        MemberSetup setup = tightPool("static-" + staticMembers++);
        int member = trial.join(setup);
        othersThan(member).forEach(trial::leave);
        int newcomer = holdUpARebalance(member);
        if (kill) {
            trial.kill(member);
        }
        trial.switches.releaseCalls();
        if (!kill) {
            trial.leave(member);
        }
        trial.join(setup);
        trial.awaitAssigned(newcomer);
    }

    /** Returns the newcomer, which waits for the slow member's partitions until the calls are released. */
    private int holdUpARebalance(int slow) {
        eventually().ignoreExceptions().until(() -> allHaveJoined(true));
        trial.switches.holdCallsOf(slow);
        awaitAlarm(List.of(slow));
        int newcomer = trial.launch(anyMember());
        ConditionFactory forASecond =
                eventually().ignoreExceptions().atMost(Duration.ofSeconds(45)).during(Duration.ofSeconds(1));
        heldRebalances += happens(forASecond, () -> allHaveJoined(false)) ? 1 : 0;
        return newcomer;
    }

    private boolean allHaveJoined(boolean settled) {
        ConsumerGroupDescription group = kafka.describeGroup(trial.workload.group());
        int assigned = group.members().stream()
                .mapToInt(member -> member.assignment().topicPartitions().size())
                .sum();
        return group.members().size() == trial.members().size()
                && settled
                        == (group.groupState() == GroupState.STABLE
                                && assigned == trial.partitions().size());
    }

    /** Waits until these members report a stall that may have begun now, or have been silent for too long. */
    private void awaitAlarm(List<Integer> members) {
        long from = System.nanoTime() + LivenessChecker.STALL_TIMEOUT.toNanos();
        happens(
                eventually().atMost(LivenessChecker.LONGEST_SILENCE.plusSeconds(5)),
                () -> members.stream().allMatch(member -> trial.hasAlarmedSince(member, from)));
    }

    /** For what is left to the checker, or to the test, to judge. */
    private static boolean happens(ConditionFactory wait, Callable<Boolean> condition) {
        try {
            wait.until(condition);
            return true;
        } catch (ConditionTimeoutException notInTime) {
            return false;
        }
    }

    /** The traffic piles up behind a transaction in every partition, until the members report the stall. */
    void holdATransaction(boolean commit) {
        // With a backlog the standstill would begin late, and an earlier stall might be taken for this one.
        trial.drain();
        trial.traffic.resume();
        try (Producer<byte[], byte[]> producer = trial.traffic.openTransaction(random)) {
            awaitAlarm(trial.members());
            if (commit) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
        }
    }

    /** The busiest keys are stuck while one member parks them and another takes them over. Then they heal. */
    void stickKeys(boolean kill) {
        trial.switches.stickKeysBelow(8 + random.nextInt(8));
        int parker = trial.join(tightPool(""));
        // Only a pool lets other keys pass.
        othersThan(parker).forEach(trial::leave);
        eventually()
                .alias("parked keys in every partition")
                .until(() ->
                        latestCommits().allMatch(commit -> !commit.parkedKeys().isEmpty()));
        for (int partition = 0; partition < trial.partitions().size(); partition++) {
            awaitPassing(partition, trial.traffic.latestCommit(partition));
        }
        trial.join(anyMember());
        letSomePass();
        end(parker, kill);
        letSomePass();
        trial.switches.healKeys();
    }

    private Stream<PartitionHistory.Commit> latestCommits() {
        return trial.partitions().stream().map(partition -> trial.traffic.latestCommit(partition.partition()));
    }

    private void awaitPassing(int partition, PartitionHistory.Commit since) {
        eventually()
                .alias("other keys to pass the parked ones")
                .until(() -> trial.traffic.latestCommit(partition).reach() >= since.reach() + PASSING);
    }

    /** The group's coordinator stays cut off until the members have committed later records of every partition. */
    void cutOffTheCoordinator() {
        awaitAllReplicasInSync();
        int stale = kafka.describeGroup(trial.workload.group()).coordinator().id();
        kafka.cutOffFromController(stale);
        try (KafkaClients healthy = kafka.clientsWithout(stale)) {
            trial.partitions().forEach(partition -> {
                long end = healthy.endOffset(partition);
                eventually()
                        .alias("a commit of " + partition + " at the new coordinator")
                        .ignoreExceptions()
                        .until(() -> healthy.committed(trial.workload.group(), partition) > end);
            });
        } finally {
            kafka.reconnectToController();
        }
        awaitAllReplicasInSync();
    }

    private void awaitAllReplicasInSync() {
        String topic = trial.workload.topic();
        eventually()
                .ignoreExceptions()
                .until(() -> Stream.of(topic, topic + "-dlt", "__consumer_offsets")
                        .flatMap(name -> kafka.describe(name).partitions().stream())
                        .allMatch(partition ->
                                partition.isr().size() == kafka.brokers().size()));
    }
}
