package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.partition.GroupMember;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Publishes an event for each interval in which a listener has had no record. It runs on the control thread. */
record IdleWatch(DispatchContext context, List<GroupMember> members, Duration interval) {

    void start() {
        context.control().after(interval.toNanos(), this::check);
    }

    private void check() {
        long now = context.clock().nanos();
        long idleNanos = members.stream()
                .mapToLong(member -> now - member.dispatcher().lastRecordAt())
                .min()
                .orElse(0);
        long untilIdle = interval.toNanos() - idleNanos;
        if (untilIdle <= 0
                && !context.stopSwitch().isHalted()
                && members.stream().allMatch(IdleWatch::hasFinishedAll)) {
            Set<TopicPartition> partitions = members.stream()
                    .flatMap(member -> member.partitions().stream())
                    .collect(Collectors.toUnmodifiableSet());
            context.events().idle(Duration.ofNanos(idleNanos), partitions);
        }
        context.control().after(untilIdle > 0 ? untilIdle : interval.toNanos(), this::check);
    }

    private static boolean hasFinishedAll(GroupMember member) {
        return member.partitions().stream()
                .map(member::report)
                .allMatch(report -> report == null || report.unfinished() == 0);
    }
}
