package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.ClaimReport;
import io.penstock.internal.dispatch.schedule.Controls;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import io.penstock.internal.dispatch.schedule.Scheduler;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.support.Standstill;
import io.penstock.listener.Dispatch;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Takes snapshots of a listener. */
final class SessionStatus {

    private SessionStatus() {}

    static ListenerStatus stopped(DispatchSettings settings, Controls controls, @Nullable Throwable deathCause) {
        return new ListenerStatus(
                deathCause == null ? ListenerStatus.State.STOPPED : ListenerStatus.State.DEAD,
                summary(deathCause),
                controls.isPaused(),
                false,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                0,
                workers(settings, controls),
                0,
                0,
                controls.rateLimit());
    }

    static ListenerStatus of(Session session) {
        return of(session, null);
    }

    /** Of a replay, only what is wrong with it shows. */
    static ListenerStatus of(Session session, @Nullable Session replay) {
        ListenerContext context = session.context;
        Set<String> problems = new LinkedHashSet<>();
        List<ListenerStatus.Member> members = new ArrayList<>();
        Map<TopicPartition, ListenerStatus.Partition> partitions = new TreeMap<>(Session.PARTITION_ORDER);
        long bytes = 0;
        long unfinished = 0;
        for (Member member : session.members) {
            EngineStatus engine = member.engine().status();
            members.add(new ListenerStatus.Member(member.clientId, engine, member.intake.consumedByTopic()));
            problems.addAll(engine.problems());
            bytes += engine.bufferedBytes() + member.intake.bytes();
            for (Tenure tenure : member.tenures.values()) {
                Claim claim = tenure.claim;
                if (claim == null) {
                    partitions.put(tenure.partition, unsettled(tenure.partition, member.clientId, null));
                } else {
                    ClaimReport report = claim.report(member.clientId);
                    partitions.put(tenure.partition, report.partition());
                    problems.addAll(report.problems());
                    unfinished += report.unfinished();
                }
            }
        }
        if (replay != null) {
            ListenerStatus replayed = of(replay);
            problems.addAll(replayed.problems());
            replayed.partitions().stream()
                    .filter(ListenerStatus.Partition::stalled)
                    .forEach(stalled -> partitions.put(stalled.partition(), stalled));
        }
        session.schedulers.forEach(scheduler -> addStallsOfEarlierClaims(scheduler, partitions));
        List<Standstill> standstills = session.standstills.current();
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
                context.controls().isPaused(),
                context.isBreakerOpen(),
                List.copyOf(problems),
                standstills,
                List.copyOf(members),
                List.copyOf(partitions.values()),
                bytes,
                workers(context.settings(), context.controls()),
                session.schedulers.stream().mapToInt(Scheduler::busyWorkers).sum(),
                unfinished,
                context.controls().rateLimit());
    }

    /** A call that never returns stays in sight after its partition has gone, since it still holds a thread. */
    private static void addStallsOfEarlierClaims(
            Scheduler scheduler, Map<TopicPartition, ListenerStatus.Partition> partitions) {
        scheduler.stalls().forEach((partition, record) -> {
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
                stalled != null);
    }

    private static int workers(DispatchSettings settings, Controls controls) {
        return settings.dispatch() == Dispatch.THREAD_PER_CONSUMER ? settings.consumers() : controls.workers();
    }

    private static ListenerStatus.@Nullable ErrorSummary summary(@Nullable Throwable error) {
        return error == null ? null : ListenerStatus.ErrorSummary.of(error);
    }
}
