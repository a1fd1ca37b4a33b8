package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Waits.eventually;

import io.penstock.testkit.KafkaClients;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Waits for what the brokers say of a trial's group. */
final class GroupWatch {

    private final Traffic traffic;
    private final KafkaClients kafka;

    GroupWatch(Traffic traffic) {
        this.traffic = traffic;
        kafka = traffic.kafka;
    }

    /** How many; empty if the member is not in the group. */
    private Optional<Integer> partitionsOwnedBy(int member) {
        return kafka.describeGroup(traffic.workload.group()).members().stream()
                .filter(each -> each.clientId().startsWith(Workload.clientIdPrefix(member)))
                .map(each -> each.assignment().topicPartitions().size())
                .reduce(Integer::sum);
    }

    /** Whether each of these members has partitions, and no partition is left over. */
    boolean isSharedAmong(List<Integer> members) {
        List<Integer> shares = members.stream()
                .map(member -> partitionsOwnedBy(member).orElse(0))
                .toList();
        return !shares.contains(0)
                && shares.stream().mapToInt(Integer::intValue).sum()
                        == traffic.partitions().size();
    }

    void awaitAbsence(int member) {
        eventually().ignoreExceptions().until(() -> partitionsOwnedBy(member).isEmpty());
    }

    /** Waits until the group has committed, in every partition, a record that is written from now on. */
    void awaitProgress() {
        traffic.liftLimit();
        awaitCommitsPast(
                eventually()
                        .ignoreExceptions()
                        .until(
                                () -> traffic.partitions().stream()
                                        .map(kafka::endOffset)
                                        .toList(),
                                ends -> true),
                1);
    }

    /** Waits until the commits reach so far beyond these offsets, which are by partition. */
    void awaitCommitsPast(List<Long> offsets, int distance) {
        eventually()
                .alias("commits past " + offsets)
                .until(() -> IntStream.range(0, offsets.size())
                        .allMatch(partition ->
                                traffic.latestCommit(partition).reach() >= offsets.get(partition) + distance));
    }

    /** The seed decides how many records pass before the first that fails for good. */
    void awaitADeadLetter() {
        traffic.liftLimit();
        eventually().ignoreExceptions().until(() -> kafka.endOffset(traffic.workload.deadLetters()) > 0);
    }
}
