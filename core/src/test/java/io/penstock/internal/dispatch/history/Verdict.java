package io.penstock.internal.dispatch.history;

import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * What the checkers make of a trial that has ended.
 *
 * @param undeliverable the offsets of aborted records and of transactions' markers
 * @param repeats calls for a record that had been finished
 */
record Verdict(
        Map<Violation, String> violations,
        long records,
        long undeliverable,
        long repeats,
        int deadLetters,
        Parking parking,
        OutputChecker.Counts output) {

    /** The journals are by member. */
    static Verdict of(
            Traffic traffic, List<Journal> journals, List<Mishap> mishaps, Ordering ordering, long faultsEndedAt) {
        Workload workload = traffic.workload;
        HistoryChecker calls = new HistoryChecker(ordering, mishaps);
        OutputChecker output = new OutputChecker(workload.publishing(), ordering, mishaps);
        LivenessChecker liveness = new LivenessChecker(
                faultsEndedAt, journals.stream().map(Journal::statusSamples).toList());
        Map<Integer, List<Integer>> letters = CommittedLog.deadLetters(traffic.kafka, workload.deadLetters());
        Map<Integer, List<ResultRecord>> results = CommittedLog.results(traffic.kafka, workload.output());
        Parking parking = Parking.NONE;
        long offsets = 0;
        long records = 0;
        for (TopicPartition partition : traffic.partitions()) {
            int number = partition.partition();
            PartitionHistory history = historyOf(partition, traffic, journals);
            List<Integer> ownLetters = letters.getOrDefault(number, List.of());
            calls.check(history, ownLetters);
            if (workload.publishes()) {
                output.check(history, results.getOrDefault(number, List.of()), ownLetters);
            }
            liveness.check(number, history, traffic.written(number));
            parking = parking.plus(Parking.in(history));
            offsets += history.end();
            records +=
                    IntStream.range(0, history.end()).filter(history::isRecord).count();
        }
        Map<Violation, String> violations = new EnumMap<>(calls.violations);
        violations.putAll(output.violations);
        violations.putAll(liveness.violations);
        int letterCount = letters.values().stream().mapToInt(List::size).sum();
        return new Verdict(
                violations, records, offsets - records, calls.repeats, letterCount, parking, output.counts());
    }

    private static PartitionHistory historyOf(TopicPartition partition, Traffic traffic, List<Journal> journals) {
        List<Attempt> attempts = new ArrayList<>();
        for (int member = 0; member < journals.size(); member++) {
            attempts.addAll(journals.get(member).attempts(member, partition.partition()));
        }
        return new PartitionHistory(
                CommittedLog.keys(traffic.kafka, partition), attempts, traffic.commits(partition.partition()));
    }
}
