package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.group.CommitFailures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes synchronous, asynchronous and automatic commits, and runs their callbacks in the order of the calls.
 * Owned by the caller's thread.
 */
final class ConsumerCommits {

    private record Pending(
            Map<TopicPartition, OffsetAndMetadata> offsets,
            CompletableFuture<Void> result,
            OffsetCommitCallback callback) {}

    private static final Logger LOG = LoggerFactory.getLogger(ConsumerCommits.class);

    private final Engine engine;
    private final EngineInbox inbox;
    private final AssignorCalls assignorCalls;
    private final WakeableWait waiter;
    private final AssignedPartitions assignment;
    private final ConsumerPlugins<?, ?> plugins;
    private final String clientId;
    private final Duration asyncTimeout;
    private final Duration rebalanceTimeout;
    private final boolean auto;
    private final Duration autoInterval;
    private final ArrayDeque<Pending> pending = new ArrayDeque<>();
    private Deadline nextAuto;
    private boolean losing;

    ConsumerCommits(
            Engine engine,
            EngineInbox inbox,
            WakeableWait waiter,
            AssignedPartitions assignment,
            ConsumerPlugins<?, ?> plugins,
            ConsumerConfig config) {
        this.engine = engine;
        this.inbox = inbox;
        this.assignorCalls = inbox.assignorRunner();
        this.waiter = waiter;
        this.assignment = assignment;
        this.plugins = plugins;
        this.clientId = config.getString(ConsumerConfig.CLIENT_ID_CONFIG);
        this.asyncTimeout = Duration.ofMillis(config.getInt(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG));
        this.rebalanceTimeout = Duration.ofMillis(config.getInt(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG));
        this.auto = config.getBoolean(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG);
        this.autoInterval = Duration.ofMillis(config.getInt(ConsumerConfig.AUTO_COMMIT_INTERVAL_MS_CONFIG));
        this.nextAuto = Deadline.after(autoInterval);
    }

    void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        Map<TopicPartition, OffsetAndMetadata> copy = new HashMap<>(offsets);
        runCallbacks();
        if (assignorCalls.isRunning()) {
            // The commit would wait for the rebalance, which waits for this very call.
            throw CommitFailures.rebalancing();
        }
        CompletableFuture<Void> result = send(copy, Deadline.checked(timeout), true);
        if (!awaitPending(deadline)) {
            throw TimeoutTexts.commit(timeout, copy, null);
        }
        if (copy.isEmpty() && result.isDone()) {
            // Like KafkaConsumer's, a commit of nothing leaves a wakeup for the next call.
            WakeableWait.join(result);
        } else {
            try {
                waiter.await(result, assignorCalls::runIfHoldingUpCommits);
            } catch (TimeoutException e) {
                throw TimeoutTexts.commit(timeout, copy, e);
            }
            plugins.onCommit(copy);
        }
    }

    void commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
        Map<TopicPartition, OffsetAndMetadata> copy = new HashMap<>(offsets);
        runCallbacks();
        enqueue(copy, asyncTimeout, false, callback == null ? this::logFailure : callback);
    }

    /** Must run before a poll moves any position: the application has not seen those records yet. */
    void autoCommitIfDue() {
        if (auto && nextAuto.hasPassed()) {
            nextAuto = Deadline.after(autoInterval);
            if (pending.isEmpty()) {
                autoCommit(asyncTimeout, false);
            }
        }
    }

    long nanosUntilAutoCommit() {
        // An interval of 0 means every poll, not a busy loop within one.
        return auto && !autoInterval.isZero() ? nextAuto.remainingNanos() : Long.MAX_VALUE;
    }

    /**
     * The auto-commit of a rebalance or a close. It needs no wait, since the engine lets go of partitions only after the
     * commits that it has been given.
     */
    void autoCommitNow() {

        autoCommit(rebalanceTimeout, true);
    }

    private void autoCommit(Duration timeout, boolean retry) {
        if (auto && !isLosing()) {
            Map<TopicPartition, OffsetAndMetadata> offsets = assignment.consumed();
            if (!offsets.isEmpty()) {
                enqueue(offsets, timeout, retry, this::logFailure);
            }
        }
    }

    /** True while the application is being told that its partitions are lost. */
    void setLosing(boolean isLosing) {
        losing = isLosing;
    }

    private boolean isLosing() {
        return losing || inbox.hasLoss();
    }

    /** Runs the callbacks of all commits made so far, unless the time is up first. */
    boolean awaitPending(Deadline deadline) {
        runCallbacks();
        while (!pending.isEmpty() && !deadline.hasPassed()) {
            waiter.throwIfAborted();
            helpPending();
            if (!pending.isEmpty() && !pending.element().result().isDone()) {
                waiter.sleep(deadline.remainingNanos());
            }
            runCallbacks();
        }
        return pending.isEmpty();
    }

    /** Lends this thread to an assignor that the pending commits are waiting for. */
    void helpPending() {
        if (!pending.isEmpty()) {
            assignorCalls.runIfHoldingUpCommits();
        }
    }

    void runCallbacks() {
        while (!pending.isEmpty() && pending.element().result().isDone()) {
            Pending done = pending.remove();
            Exception failure = null;
            try {
                WakeableWait.join(done.result());
                plugins.onCommit(done.offsets());
            } catch (TimeoutException e) {
                failure = new RetriableCommitFailedException(e);
            } catch (RuntimeException e) {
                failure = e;
            }
            done.callback().onComplete(done.offsets(), failure);
        }
    }

    private void enqueue(
            Map<TopicPartition, OffsetAndMetadata> offsets,
            Duration timeout,
            boolean retry,
            OffsetCommitCallback callback) {
        CompletableFuture<Void> result = send(offsets, timeout, retry);
        result.whenComplete((ignored, error) -> waiter.signal());
        pending.add(new Pending(offsets, result, callback));
    }

    private CompletableFuture<Void> send(
            Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout, boolean retry) {
        inbox.throwIfDead();
        // Lost partitions have no position, so a commit of "everything consumed" would otherwise seem to succeed.
        if (isLosing() && !assignment.readers().isEmpty()) {
            return CompletableFuture.failedFuture(CommitFailures.notAMember());
        }
        if (!offsets.isEmpty()) {
            return engine.commit(offsets, timeout, retry);
        }
        if (assignment.readers().stream().noneMatch(PartitionReader::isCutOff)) {
            return CompletableFuture.completedFuture(null);
        }
        // The engine closes the feeds a moment before it reports a loss. A round trip to its thread makes sure that the
        // report has arrived.
        return engine.commit(offsets, timeout, retry).thenRun(() -> {
            if (inbox.hasLoss()) {
                throw CommitFailures.notAMember();
            }
        });
    }

    private void logFailure(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure) {
        if (failure != null) {
            LOG.warn("[{}] Could not commit the offsets of {}: {}", clientId, offsets.keySet(), failure.toString());
        }
    }
}
