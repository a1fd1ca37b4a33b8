package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Waits.eventually;
import static io.penstock.internal.dispatch.history.Waits.happens;

import io.penstock.internal.dispatch.Mode;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.GroupState;
import org.awaitility.core.ConditionFactory;

/** The faults that take several steps. A seed picks their details, and each has ended when its method returns. */
final class Faults {

    /** So many offsets of each partition must pass its parked keys. */
    static final int PASSING = 300;

    private static final int NOBODY = -1;

    private final Trial trial;
    private final Random random;
    private int spared = NOBODY;
    private int staticMembers;
    private int heldRebalances;

    Faults(Trial trial, Random random) {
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
        awaitAlarm(slow);
        int newcomer = trial.launch(anyMember());
        ConditionFactory forASecond =
                eventually().ignoreExceptions().atMost(Duration.ofSeconds(45)).during(Duration.ofSeconds(1));
        heldRebalances += happens(forASecond, () -> allHaveJoined(false)) ? 1 : 0;
        return newcomer;
    }

    private boolean allHaveJoined(boolean settled) {
        ConsumerGroupDescription group = trial.kafka.describeGroup(trial.workload.group());
        int assigned = group.members().stream()
                .mapToInt(member -> member.assignment().topicPartitions().size())
                .sum();
        return group.members().size() == trial.members().size()
                && settled
                        == (group.groupState() == GroupState.STABLE
                                && assigned == trial.partitions().size());
    }

    /** Waits until the member reports a stall that may have begun now, or has been silent for too long. */
    private void awaitAlarm(int member) {
        long from = System.nanoTime() + LivenessChecker.STALL_TIMEOUT.toNanos();
        happens(
                eventually().atMost(LivenessChecker.LONGEST_SILENCE.plusSeconds(5)),
                () -> samplesSince(member, from).stream().anyMatch(StatusSample::alarmed));
    }

    private List<StatusSample> samplesSince(int member, long time) {
        return trial.journal(member).statusSamples().stream()
                .filter(sample -> sample.at() > time)
                .toList();
    }

    /**
     * Waits until each member has reported the standstill that begins now, has no partition, or has been silent since
     * its last call for so long that the checker will object.
     */
    private void awaitAlarmsOrSilence() {
        long from = System.nanoTime();
        for (int member : trial.members()) {
            int mark = trial.journal(member).mark();
            eventually()
                    .until(() -> samplesSince(member, from + LivenessChecker.STALL_TIMEOUT.toNanos()).stream()
                                    .anyMatch(sample -> sample.alarmed() || sample.owned() == 0)
                            || isSilentSinceItsLastCall(member, mark, from));
        }
    }

    private boolean isSilentSinceItsLastCall(int member, int mark, long from) {
        long lastCall = trial.journal(member).attemptsSince(mark, member).stream()
                .mapToLong(Attempt::end)
                .reduce(from, Math::max);
        List<StatusSample> samples = samplesSince(member, lastCall);
        return trial.partitions().stream()
                .anyMatch(partition -> LivenessChecker.showASilence(partition.partition(), samples));
    }

    /** The traffic piles up behind a transaction in every partition, until the members report the stall. */
    void holdATransaction(boolean commit) {
        // With a backlog the standstill would begin late, and an earlier stall might be taken for this one.
        trial.drain();
        trial.traffic.resume();
        try (Producer<byte[], byte[]> producer = trial.traffic.openTransaction(random)) {
            awaitAlarmsOrSilence();
            if (commit) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
        }
    }

    /** The busiest keys are stuck while one member parks them and another takes them over. Then they heal. */
    void stickKeys(boolean kill) {
        stickTheBusiestKeys();
        int parker = trial.join(tightPool(""));
        // Only a pool lets other keys pass.
        othersThan(parker).forEach(trial::leave);
        awaitParking();
        trial.join(anyMember());
        letSomePass();
        end(parker, kill);
        letSomePass();
        trial.switches.healKeys();
    }

    /** Keys stay parked until the caller heals them. All members must be pools. */
    void parkKeys() {
        stickTheBusiestKeys();
        awaitParking();
    }

    private void stickTheBusiestKeys() {
        trial.switches.stickKeysBelow(8 + random.nextInt(8));
    }

    private void awaitParking() {
        eventually()
                .alias("parked keys in every partition")
                .until(() ->
                        latestCommits().allMatch(commit -> !commit.parkedKeys().isEmpty()));
        List<Long> reached = latestCommits().map(PartitionHistory.Commit::reach).toList();
        trial.group.awaitCommitsPast(reached, PASSING);
    }

    /** One call of each partition of the only member, a pool, does not return until other keys have been committed. */
    void passHeldCalls() {
        trial.switches.holdCallsOf(trial.members().get(0));
        trial.group.awaitCommitsPast(
                trial.partitions().stream().map(trial.kafka::endOffset).toList(), PASSING);
        trial.switches.releaseCalls();
    }

    private Stream<PartitionHistory.Commit> latestCommits() {
        return trial.partitions().stream().map(partition -> trial.traffic.latestCommit(partition.partition()));
    }

    /** The member's session runs out while it is frozen. */
    void freeze(int member) {
        trial.freezePastItsSession(member);
        trial.thaw(member);
    }

    /** A member that stopped before it had found the broker again could not commit, so this waits for them all. */
    void killTheBroker(KafkaCluster kafka) {
        kafka.killAndStartAll();
        trial.group.awaitProgress();
    }

    /** The group's coordinator stays cut off until the members have committed later records of every partition. */
    void cutOffTheCoordinator(KafkaCluster kafka) {
        awaitAllReplicasInSync(kafka);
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
        awaitAllReplicasInSync(kafka);
    }

    static void awaitAllReplicasInSync(KafkaCluster kafka) {
        eventually()
                .ignoreExceptions()
                .until(() -> kafka.admin().listTopics(new ListTopicsOptions().listInternal(true)).names().get().stream()
                        .flatMap(name -> kafka.describe(name).partitions().stream())
                        .allMatch(partition ->
                                partition.isr().size() == partition.replicas().size()));
    }
}
