package io.penstock.internal.dispatch.schedule;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tally;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the records that have been unfinished for the stall timeout, and reports each once. For the control thread. */
final class Stalls {

    private static final Logger LOG = LoggerFactory.getLogger(Stalls.class);

    private final Scheduler scheduler;
    private final ListenerContext context;
    private final long timeoutNanos;
    private volatile Map<TopicPartition, ListenerStatus.Unfinished> current = Map.of();

    Stalls(Scheduler scheduler) {
        this.scheduler = scheduler;
        context = scheduler.context;
        timeoutNanos = context.settings.stallTimeout().toNanos();
    }

    Map<TopicPartition, ListenerStatus.Unfinished> current() {
        return current;
    }

    /** The lowest stalled offset of each partition. Needs the lock. */
    Map<TopicPartition, ListenerStatus.Unfinished> find(long now) {
        Map<TopicPartition, ListenerStatus.Unfinished> found = new HashMap<>();
        for (Run run : scheduler.runs) {
            if (run.active && now - run.progressAt >= timeoutNanos) {
                run.current().forEach(task -> note(found, task, now - run.progressAt));
            }
        }
        for (Intake intake : scheduler.intakes) {
            for (Claim claim : intake.claims) {
                findIn(claim, now, found);
            }
        }
        return found;
    }

    private void findIn(Claim claim, long now, Map<TopicPartition, ListenerStatus.Unfinished> found) {
        for (Task task : claim.memory.troubled()) {
            long waited = now - requireNonNull(task.trouble).firstAttemptAt;
            // A retry that a user's pause holds back is not stuck.
            if (waited >= timeoutNanos && (!claim.paused || task.state >= Task.RUNNING)) {
                note(found, task, waited);
            }
        }
        if (claim.paused) {
            return;
        }
        if (claim.awaitsOpening() && now - claim.createdAt >= timeoutNanos) {
            found.putIfAbsent(claim.partition(), ClaimReport.unopened(claim, now));
        }
        if (claim.acknowledgments.areMissing() && now - claim.acknowledgments.missingSince() >= timeoutNanos) {
            found.put(claim.partition(), ClaimReport.unacknowledged(claim, now));
        }
        if (claim.source.corruption() != null && now - claim.source.corruptSince() >= timeoutNanos) {
            found.putIfAbsent(claim.partition(), requireNonNull(ClaimReport.corrupt(claim, now)));
        }
    }

    private static void note(Map<TopicPartition, ListenerStatus.Unfinished> found, Task task, long waited) {
        TopicPartition partition = task.chunk.claim().partition();
        ListenerStatus.Unfinished other = found.get(partition);
        if (other == null || task.offset < other.offset()) {
            found.put(partition, ClaimReport.describe(task, waited));
        }
    }

    void announce(Map<TopicPartition, ListenerStatus.Unfinished> found) {
        Map<TopicPartition, ListenerStatus.Unfinished> before = current;
        current = found;
        String id = context.settings.id();
        found.forEach((partition, record) -> {
            ListenerStatus.Unfinished known = before.get(partition);
            if (known == null || known.offset() != record.offset()) {
                LOG.warn(
                        "[{}] Stalled: topic {}, partition {}, offset {} is unfinished after {} ms and {} attempts; last error: {}",
                        id,
                        partition.topic(),
                        partition.partition(),
                        record.offset(),
                        record.sinceFirstAttempt().toMillis(),
                        record.attempts(),
                        Objects.toString(record.lastError(), "none"));
                context.controls.add(Tally.STALLS, 1);
                context.publish(new DispatchEvent.Stalled(partition, record));
            }
        });
        before.keySet().stream()
                .filter(partition -> !found.containsKey(partition))
                .forEach(partition -> LOG.info("[{}] {} is no longer stalled here", id, partition));
    }
}
