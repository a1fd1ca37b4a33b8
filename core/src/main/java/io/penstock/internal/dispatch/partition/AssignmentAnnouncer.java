package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.support.Causes;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the rebalance listeners of a member's new partitions, and carries out the seeks that they ask for. */
final class AssignmentAnnouncer {

    private static final Logger LOG = LoggerFactory.getLogger(AssignmentAnnouncer.class);

    /** How long rebalance listeners wait to hear of partitions together, when one position is slow to be found. */
    private static final Duration GATHERING = Duration.ofSeconds(1);

    private static final long LOOKUP_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ListenerServices services;
    private final Supplier<Engine> engine;
    private final Timers control;
    private final Alarm gathering;
    private final Set<PartitionAssignment> untold = new LinkedHashSet<>();

    AssignmentAnnouncer(ListenerServices services, Supplier<Engine> engine) {
        this.services = services;
        this.engine = engine;
        control = services.context().control();
        gathering = new Alarm(control, GATHERING, this::announce);
    }

    void assigned(PartitionAssignment assignment) {
        if (services.callbacks().isEmpty()) {
            assignment.markAnnounced();
        } else {
            untold.add(assignment);
        }
    }

    /** The assignment's position is known. */
    void positioned(PartitionAssignment assignment) {
        if (untold.contains(assignment)) {
            untold.removeIf(other -> other.leaving() != null);
            if (untold.stream().allMatch(other -> other.work() != null)) {
                announce();
            } else {
                gathering.set();
            }
        }
    }

    private void announce() {
        untold.removeIf(assignment -> assignment.leaving() != null);
        List<PartitionAssignment> ready =
                untold.stream().filter(assignment -> assignment.work() != null).toList();
        ready.forEach(untold::remove);
        BoundedWaits.all(
                        ready.stream().map(assignment -> services.earlierCalls().ended(assignment.partition())))
                .thenCompose(ended -> services.callbacks().assigned(tell(ready)))
                .thenAcceptAsync(seeks -> ready.forEach(each -> start(each, seeks.get(each.partition()))), control);
    }

    private static Map<TopicPartition, Long> tell(List<PartitionAssignment> assignments) {
        Map<TopicPartition, Long> positions = new HashMap<>();
        for (PartitionAssignment assignment : assignments) {
            PartitionWork work = assignment.work();
            if (assignment.leaving() == null && work != null) {
                assignment.markTold();
                positions.put(
                        assignment.partition(), work.feed().start().position().offset());
            }
        }
        return Map.copyOf(positions);
    }

    /** The work stays held back until the target is known, so a slow look-up shows as a stall. */
    private void start(PartitionAssignment assignment, @Nullable SeekTarget target) {
        if (target == null || assignment.leaving() != null) {
            assignment.markAnnounced();
            return;
        }
        CompletableFuture<Long> resolved = target instanceof SeekTarget.Offset offset
                ? CompletableFuture.completedFuture(offset.offset())
                : SeekTargets.resolve(engine.get(), assignment.partition(), target);
        resolved.whenCompleteAsync(
                (offset, error) -> {
                    if (error == null) {
                        assignment.seekTo(offset);
                        assignment.markAnnounced();
                    } else {
                        LOG.warn(
                                "[{}] Looking up where {} starts failed, and is repeated: {}",
                                services.context().id(),
                                assignment.partition(),
                                Causes.describe(error));
                        control.after(LOOKUP_RETRY_NANOS, () -> start(assignment, target));
                    }
                },
                control);
    }
}
