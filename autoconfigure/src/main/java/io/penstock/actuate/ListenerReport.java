package io.penstock.actuate;

import io.penstock.autoconfigure.internal.container.ManagedListener;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.ListenerStatus.Member;
import io.penstock.internal.dispatch.ListenerStatus.Partition;
import io.penstock.internal.dispatch.ListenerStatus.Unfinished;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.OneLine;
import io.penstock.internal.support.Standstill;
import io.penstock.listener.Dispatch;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Turns a listener's status into the JSON of health and of the endpoint. What is unknown or empty is left out. */
final class ListenerReport {

    private static final int MAX_STALLS = 20;

    private ListenerReport() {}

    /** Spells a constant as YAML and JSON do. */
    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The state, and the cause of whatever is wrong. Its size does not grow with the partitions. */
    static Map<String, Object> summary(ManagedListener listener, ListenerStatus status) {
        Map<String, Object> summary = new LinkedHashMap<>();
        summary.put("state", word(ListenerCondition.of(status)));
        if (status.deathCause() != null) {
            summary.put("cause", status.deathCause().toString());
            String plan = listener.restartPlan();
            if (plan != null) {
                summary.put("recovery", plan);
            }
        }
        if (!status.problems().isEmpty()) {
            summary.put("problems", status.problems());
        }
        List<String> warnings = matchesNoTopic(listener, status)
                ? List.of("Its topicPattern matches no topic that it is allowed to see")
                : status.warnings();
        if (!warnings.isEmpty()) {
            summary.put("warnings", warnings.stream().limit(MAX_STALLS).toList());
        }
        if (listener.publishes()) {
            summary.put(
                    "results",
                    counts("sent", listener.runtime().count(Tally.RESULTS), "waiting", status.waitingResults()));
        }
        if (listener.runtime().settings().output().transactional()) {
            summary.put(
                    "transactions",
                    counts(
                            "committed",
                            listener.runtime().count(Tally.TRANSACTIONS),
                            "aborted",
                            listener.runtime().count(Tally.ABORTS)));
        }
        if (status.breakerOpen()) {
            summary.put("circuitBreaker", "open");
        }
        if (status.stalled()) {
            summary.put("stalled", stalls(status));
        }
        return summary;
    }

    private static Map<String, Long> counts(String first, long firstCount, String second, long secondCount) {
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put(first, firstCount);
        counts.put(second, secondCount);
        return counts;
    }

    /** A member knows the cluster's id once a broker has told it of the topics. */
    private static boolean matchesNoTopic(ManagedListener listener, ListenerStatus status) {
        return listener.runtime().settings().subscription() instanceof Subscription.Matching
                && !status.members().isEmpty()
                && status.partitions().isEmpty()
                && status.members().stream()
                        .map(Member::engine)
                        .allMatch(engine ->
                                engine.clusterId() != null && engine.topics().isEmpty());
    }

    /** The records that are not being finished, and then the topics and partitions that are not being read. */
    private static List<Map<String, Object>> stalls(ListenerStatus status) {
        Set<@Nullable TopicPartition> standingStill = new HashSet<>();
        status.standstills().forEach(standstill -> standingStill.add(standstill.topicPartition()));
        Stream<Partition> stuck = sorted(status).stream()
                .filter(Partition::stalled)
                .filter(partition -> partition.oldest() != null || !standingStill.contains(partition.partition()));
        return Stream.concat(
                        stuck.map(ListenerReport::stalledRecord),
                        status.standstills().stream().map(ListenerReport::standstill))
                .limit(MAX_STALLS)
                .toList();
    }

    private static Map<String, Object> standstill(Standstill standstill) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("topic", standstill.topic());
        if (standstill.partition() != null) {
            report.put("partition", standstill.partition());
        }
        report.put("cause", OneLine.of(standstill.cause()));
        return report;
    }

    static Map<String, Object> full(ManagedListener listener) {
        ListenerStatus status = listener.runtime().status();
        Map<String, Object> report = summary(listener, status);
        report.put("group", listener.groupId());
        report.put("busyWorkers", status.busyWorkers());
        report.put("unfinishedRecords", status.unfinishedRecords());
        report.put("bufferedBytes", status.bufferedBytes());
        report.put(
                "partitions",
                sorted(status).stream().map(ListenerReport::partition).toList());
        report.put(
                "members", status.members().stream().map(ListenerReport::member).toList());
        report.put("settings", settings(listener, status));
        return report;
    }

    /** Workers and rate come from the status, since they can be changed at run time. */
    private static Map<String, Object> settings(ManagedListener listener, ListenerStatus status) {
        Map<String, Object> settings = new LinkedHashMap<>();
        listener.settings().effective().forEach((name, value) -> settings.put(name, asInYaml(value)));
        if (listener.runtime().settings().dispatch() == Dispatch.POLL_THEN_THREAD_POOL) {
            settings.put("workers", status.workers());
        }
        settings.put("rate-limit", status.rateLimit());
        return settings;
    }

    private static Object asInYaml(Object value) {
        if (value instanceof Enum<?> constant) {
            return word(constant);
        }
        if (value instanceof Duration duration) {
            return duration.toMillisPart() == 0 ? duration.toSeconds() + "s" : duration.toMillis() + "ms";
        }
        if (value instanceof Collection<?> values) {
            return values.stream().map(ListenerReport::asInYaml).toList();
        }
        if (value instanceof Class<?> type) {
            return type.getName();
        }
        return value instanceof Number || value instanceof Boolean ? value : value.toString();
    }

    private static List<Partition> sorted(ListenerStatus status) {
        return status.partitions().stream()
                .sorted(Comparator.comparing(
                                (Partition owned) -> owned.partition().topic())
                        .thenComparingInt(owned -> owned.partition().partition()))
                .toList();
    }

    private static Map<String, Object> stalledRecord(Partition partition) {
        Map<String, Object> report = place(partition);
        if (partition.oldest() != null) {
            report.putAll(unfinished(partition.oldest()));
        }
        return report;
    }

    private static Map<String, Object> partition(Partition partition) {
        Map<String, Object> report = place(partition);
        report.put("member", partition.clientId());
        putIfKnown(report, "committed", partition.committed());
        putIfKnown(report, "finished", partition.finished());
        putIfKnown(report, "end", partition.end());
        putIfKnown(report, "lag", partition.lag());
        if (partition.parkedKeys() > 0) {
            report.put("parkedKeys", partition.parkedKeys());
        }
        if (partition.pauseReason() != null) {
            report.put("paused", word(partition.pauseReason()));
        }
        if (partition.oldest() != null) {
            report.put("oldestUnfinished", unfinished(partition.oldest()));
        }
        return report;
    }

    private static Map<String, Object> place(Partition partition) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("topic", partition.partition().topic());
        report.put("partition", partition.partition().partition());
        return report;
    }

    private static Map<String, Object> unfinished(Unfinished record) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("offset", record.offset());
        report.put("ageSeconds", record.age().toMillis() / 1_000.0);
        report.put("attempts", record.attempts());
        if (record.lastError() != null) {
            report.put("lastError", record.lastError().toString());
        }
        return report;
    }

    private static Map<String, Object> member(Member member) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("clientId", member.clientId());
        ConsumerGroupMetadata membership = member.engine().member();
        if (membership != null && !membership.memberId().isEmpty()) {
            report.put("memberId", membership.memberId());
            report.put("generation", membership.generationId());
        }
        report.put("settled", member.engine().settled());
        report.put("reachable", member.engine().reachable());
        return report;
    }

    private static void putIfKnown(Map<String, Object> report, String name, long value) {
        if (value >= 0) {
            report.put(name, value);
        }
    }
}
