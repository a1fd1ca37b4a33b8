package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.execute.PartitionReport;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.partition.MemberPlan;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.support.Standstill;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Takes snapshots of a listener. */
final class StatusSnapshots {

    private StatusSnapshots() {}

    static ListenerStatus stopped(ListenerParts listener, @Nullable Throwable deathCause) {
        return new ListenerStatus(
                deathCause == null ? ListenerStatus.State.STOPPED : ListenerStatus.State.DEAD,
                summary(deathCause),
                listener.live().isPaused(),
                false,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                0,
                DispatchModelChoice.of(listener.settings()).workers(listener),
                0,
                0,
                0,
                listener.live().rateLimit());
    }

    /** The listener's status. A running replay contributes only its problems to it. */
    static ListenerStatus of(ListenerSession session, @Nullable ListenerSession replay) {
        ListenerParts listener = session.listener();
        Set<String> problems = new LinkedHashSet<>();
        List<ListenerStatus.Member> members = new ArrayList<>();
        Map<TopicPartition, ListenerStatus.Partition> partitions = new TreeMap<>(MemberPlan.PARTITION_ORDER);
        long bytes = 0;
        long unfinished = 0;
        long waitingResults = 0;
        for (GroupMember member : session.members()) {
            EngineStatus engine = member.engine().status();
            members.add(new ListenerStatus.Member(
                    member.clientId(), engine, member.dispatcher().consumedByTopic()));
            problems.addAll(engine.problems());
            waitingResults += member.dispatcher().waitingResults();
            bytes += engine.bufferedBytes() + member.dispatcher().bytes();
            for (TopicPartition partition : member.partitions()) {
                PartitionReport report = member.report(partition);
                if (report == null) {
                    partitions.put(partition, unsettled(partition, member.clientId(), null));
                } else {
                    partitions.put(partition, report.partition());
                    problems.addAll(report.problems());
                    unfinished += report.unfinished();
                }
            }
        }
        if (replay != null) {
            ListenerStatus replayed = of(replay, null);
            problems.addAll(replayed.problems());
            replayed.partitions().stream()
                    .filter(ListenerStatus.Partition::stalled)
                    .forEach(stalled -> partitions.put(stalled.partition(), stalled));
        }
        session.members()
                .forEach(member -> addStallsOfEarlierWork(member.dispatcher().stalls(), partitions));
        List<Standstill> standstills = session.standstills();
        for (Standstill standstill : standstills) {
            problems.add(standstill.describe());
            TopicPartition partition = standstill.topicPartition();
            if (partition != null) {
                partitions.computeIfPresent(partition, (key, known) -> known.asStalled());
            }
        }
        return new ListenerStatus(
                session.state(),
                summary(session.deathCause()),
                listener.live().isPaused(),
                session.isBreakerOpen(),
                List.copyOf(problems),
                session.warnings(),
                standstills,
                List.copyOf(members),
                List.copyOf(partitions.values()),
                bytes,
                DispatchModelChoice.of(listener.settings()).workers(listener),
                session.busyWorkers(),
                unfinished,
                waitingResults,
                listener.live().rateLimit());
    }

    /** A call that never returns stays in sight after its partition has gone, since it still holds a thread. */
    private static void addStallsOfEarlierWork(
            Map<TopicPartition, ListenerStatus.Unfinished> stalls,
            Map<TopicPartition, ListenerStatus.Partition> partitions) {
        stalls.forEach((partition, record) -> {
            ListenerStatus.Partition known = partitions.get(partition);
            if (known == null || (!known.stalled() && known.pauseReason() == ListenerStatus.PauseReason.REBALANCE)) {
                partitions.put(partition, unsettled(partition, known == null ? "" : known.clientId(), record));
            }
        });
    }

    private static ListenerStatus.Partition unsettled(
            TopicPartition partition, String clientId, ListenerStatus.@Nullable Unfinished stalled) {
        return new ListenerStatus.Partition(
                partition,
                clientId,
                -1,
                -1,
                -1,
                -1,
                -1,
                ListenerStatus.PauseReason.REBALANCE,
                stalled,
                stalled != null,
                0);
    }

    private static ListenerStatus.@Nullable ErrorSummary summary(@Nullable Throwable error) {
        return error == null ? null : ListenerStatus.ErrorSummary.of(error);
    }
}
