package io.penstock.internal.dispatch.runtime;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Waits for a listener to reach a state, each on a timer thread of its own, since the listener may not be running. */
record StateWaits(ListenerParts listener) {

    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final Duration LEAST_FOR_A_LOOKUP = Duration.ofSeconds(1);

    /** The listener may be started only while this waits. */
    CompletableFuture<Void> assigned(Supplier<@Nullable ListenerSession> session, Duration timeout) {
        return until(timeout, () -> {
            String missing = missingAssignment(session.get());
            return missing == null
                    ? null
                    : "Listener " + listener.id() + " is not assigned after " + timeout + ": " + missing;
        });
    }

    private static @Nullable String missingAssignment(@Nullable ListenerSession session) {
        if (session == null || !isRunning(session)) {
            return "it is not running";
        }
        String missing = missingMember(session);
        return missing == null && session.partitions().isEmpty()
                ? "it has no partitions " + StatusSnapshots.of(session, null).problems()
                : missing;
    }

    private static @Nullable String missingMember(ListenerSession session) {
        return session.members().stream()
                .map(GroupMember::missingAssignment)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Throws if it has died, since no wait could end well then. */
    private static boolean isRunning(ListenerSession session) {
        Throwable cause = session.deathCause();
        if (cause != null) {
            throw new IllegalStateException(
                    "Listener " + session.listener().id() + " has died: " + ListenerStatus.ErrorSummary.of(cause),
                    cause);
        }
        return session.state() == ListenerStatus.State.RUNNING;
    }

    /** Until the listener is assigned, and then until all that its partitions hold is committed. */
    CompletableFuture<Void> caughtUp(Supplier<@Nullable ListenerSession> sessions, Duration timeout) {
        Clock clock = listener.environment().clock();
        long start = clock.nanos();
        Supplier<Duration> left = () -> timeout.minusNanos(clock.nanos() - start);
        return assigned(sessions, timeout).thenCompose(assigned -> {
            ListenerSession session = requireNonNull(sessions.get());
            return endOffsets(session.engine(), session.partitions(), left.get())
                    .thenCompose(ends -> committed(session, ends, left.get()));
        });
    }

    static CompletableFuture<Map<TopicPartition, Long>> endOffsets(
            Engine engine, Set<TopicPartition> partitions, Duration timeout) {
        return engine.listOffsets(
                        partitions.stream()
                                .collect(Collectors.toMap(partition -> partition, partition -> Engine.LATEST)),
                        timeout.compareTo(LEAST_FOR_A_LOOKUP) < 0 ? LEAST_FOR_A_LOOKUP : timeout)
                .thenApply(ends -> ends.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, end -> end.getValue().offset())));
    }

    /** A partition that has gone to another process is no longer waited for. */
    CompletableFuture<Void> committed(ListenerSession session, Map<TopicPartition, Long> ends, Duration timeout) {
        return until(timeout, () -> {
            if (!isRunning(session)) {
                throw new IllegalStateException("Listener " + listener.id() + " has been stopped");
            }
            String missing = missingCommit(session, ends);
            return missing == null ? null : "Listener " + listener.id() + " has not caught up: " + missing;
        });
    }

    private static @Nullable String missingCommit(ListenerSession session, Map<TopicPartition, Long> ends) {
        // A partition has no owner before the member has joined, and is then not passed over.
        String joining = missingMember(session);
        if (joining != null) {
            return joining;
        }
        for (Map.Entry<TopicPartition, Long> end : ends.entrySet()) {
            GroupMember owner = session.findOwner(end.getKey());
            long committed = owner == null ? end.getValue() : owner.committed(end.getKey());
            if (committed < end.getValue()) {
                return end.getKey() + " is committed up to " + committed + " of " + end.getValue();
            }
        }
        // Between two members of this process a partition has no owner, but then one of them is rebalancing.
        return missingMember(session);
    }

    /** Asks until nothing is missing any more. The question must be quick; it names what is missing, or returns null. */
    private CompletableFuture<Void> until(Duration timeout, Supplier<@Nullable String> missing) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        Clock clock = listener.environment().clock();
        long start = clock.nanos();
        Timers timer = listener.environment().timers(listener.id() + "-waits", false, result::completeExceptionally);
        result.whenComplete((done, error) -> timer.shutdown());
        timer.execute(new Runnable() {
            @Override
            public void run() {
                String what = missing.get();
                if (what == null) {
                    result.complete(null);
                } else if (Duration.ofNanos(clock.nanos() - start).compareTo(timeout) >= 0) {
                    result.completeExceptionally(new java.util.concurrent.TimeoutException(what));
                } else {
                    timer.after(RECHECK_NANOS, this);
                }
            }
        });
        return result;
    }
}
