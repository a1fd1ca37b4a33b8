package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.engine.Engine;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Waits for a listener to reach a state. */
final class Waits {

    private Waits() {}

    /** The listener may be started only while this waits. */
    static CompletableFuture<Void> assigned(String id, Supplier<@Nullable Session> session, Duration timeout) {
        return Futures.until(timeout, () -> {
            String missing = missingAssignment(session.get());
            return missing == null ? null : "Listener " + id + " is not assigned after " + timeout + ": " + missing;
        });
    }

    private static @Nullable String missingAssignment(@Nullable Session session) {
        if (session == null || requireAlive(session).state() != ListenerStatus.State.RUNNING) {
            return "it is not running";
        }
        for (Member member : session.members) {
            String missing = member.missingAssignment();
            if (missing != null) {
                return missing;
            }
        }
        return session.partitions().isEmpty()
                ? "it has no partitions " + SessionStatus.of(session).problems()
                : null;
    }

    private static Session requireAlive(Session session) {
        Throwable cause = session.deathCause();
        if (cause != null) {
            throw new IllegalStateException(
                    "Listener " + session.context.settings().id() + " has died: " + cause, cause);
        }
        return session;
    }

    /** Until all that the listener's partitions hold now is committed. */
    static CompletableFuture<Void> caughtUp(Session session, Duration timeout) {
        long start = System.nanoTime();
        return endOffsets(session.members.get(0).engine(), session.partitions(), timeout)
                .thenCompose(ends -> committed(session, ends, timeout.minusNanos(System.nanoTime() - start)));
    }

    static CompletableFuture<Map<TopicPartition, Long>> endOffsets(
            Engine engine, Set<TopicPartition> partitions, Duration timeout) {
        Duration bounded = timeout.compareTo(Duration.ofSeconds(1)) < 0 ? Duration.ofSeconds(1) : timeout;
        return engine.listOffsets(
                        partitions.stream()
                                .collect(Collectors.toMap(partition -> partition, partition -> Engine.LATEST)),
                        bounded)
                .thenApply(ends -> ends.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, end -> end.getValue().offset())));
    }

    /** A partition that has gone to another process is no longer waited for. */
    static CompletableFuture<Void> committed(Session session, Map<TopicPartition, Long> ends, Duration timeout) {
        return Futures.until(timeout, () -> {
            if (requireAlive(session).state() != ListenerStatus.State.RUNNING) {
                throw new IllegalStateException(
                        "Listener " + session.context.settings().id() + " has been stopped");
            }
            String missing = missingCommit(session, ends);
            return missing == null
                    ? null
                    : "Listener " + session.context.settings().id() + " has not caught up: " + missing;
        });
    }

    private static @Nullable String missingCommit(Session session, Map<TopicPartition, Long> ends) {
        for (Map.Entry<TopicPartition, Long> end : ends.entrySet()) {
            Claim claim = session.findClaim(end.getKey());
            if (claim != null && claim.committed() < end.getValue()) {
                return end.getKey() + " is committed up to " + claim.committed() + " of " + end.getValue();
            }
        }
        // Between two members of this process a partition has no claim, but then one of them is rebalancing.
        return session.members.stream()
                .map(Member::missingAssignment)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }
}
