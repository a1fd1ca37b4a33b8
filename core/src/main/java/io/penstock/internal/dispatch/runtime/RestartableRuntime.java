package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.LiveSettings;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.listener.OnFailure;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The {@link ListenerRuntime}: makes a session for each start, and routes requests to it. */
final class RestartableRuntime implements ListenerRuntime {

    private final ListenerParts listener;
    private final LiveSettings live;
    private final StateWaits waits;
    private final EventSink events;
    private final Executor answerThreads;

    // Written under this object's monitor.
    private volatile @Nullable ListenerSession session;
    private volatile @Nullable DeadLetterReplay replay;

    RestartableRuntime(ListenerParts listener) {
        this.listener = listener;
        live = listener.live();
        waits = new StateWaits(listener);
        events = new AsyncEventSink(
                listener.id(), listener.hooks().events(), listener.environment().onDemand(listener.id() + "-events"));
        answerThreads = listener.environment().elastic(listener.id() + "-answers");
    }

    @Override
    public DispatchSettings settings() {
        return listener.settings();
    }

    @Override
    public synchronized void start() {
        if (state() == ListenerStatus.State.RUNNING) {
            return;
        }
        ListenerSession previous = session;
        if (previous != null && !previous.hasEnded()) {
            throw new IllegalStateException("Listener " + listener.id() + " is still stopping");
        }
        ListenerSession next = listener.environment().asApplication(this::startSession);
        session = next;
        // A pause that came during the start has not reached this session.
        next.refresh();
    }

    private ListenerSession startSession() {
        ListenerSession next = new ListenerSession(
                listener, DeadLetterFormat.of(settings(), false), events, partition -> Long.MAX_VALUE);
        next.start();
        return next;
    }

    @Override
    public synchronized CompletableFuture<Void> stop() {
        ListenerSession current = session;
        if (current == null) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> replayEnded =
                replay == null ? CompletableFuture.completedFuture(null) : replay.cancel();
        return forUser(() -> CompletableFuture.allOf(current.stop(), replayEnded));
    }

    @Override
    public ListenerStatus.State state() {
        ListenerSession current = session;
        return current == null ? ListenerStatus.State.STOPPED : current.state();
    }

    @Override
    public void pause() {
        change(live::pause);
    }

    @Override
    public void resume() {
        change(live::resume);
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        change(() -> live.pause(partitions));
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        change(() -> live.resume(partitions));
    }

    @Override
    public void setWorkers(int workers) {
        change(() -> DispatchModelChoice.of(settings()).setWorkers(listener, workers));
    }

    @Override
    public void setRateLimit(double recordsPerSecond) {
        change(() -> live.setRateLimit(recordsPerSecond));
    }

    private void change(Runnable change) {
        change.run();
        Stream.of(session, replaying()).filter(Objects::nonNull).forEach(ListenerSession::refresh);
    }

    private @Nullable ListenerSession replaying() {
        DeadLetterReplay current = replay;
        return current == null ? null : current.session();
    }

    @Override
    public CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target) {
        return askOwner(partition, owner -> owner.seek(partition, target));
    }

    @Override
    public CompletableFuture<Void> skip(TopicPartition partition, long offset) {
        return askOwner(partition, owner -> owner.giveUp(partition, offset, OnFailure.SKIP));
    }

    @Override
    public CompletableFuture<Void> deadLetter(TopicPartition partition, long offset) {
        return askOwner(partition, owner -> {
            String topic = DeadLetterFormat.of(settings(), false).topicFor(partition.topic());
            if (DispatchSettings.reads(listener.subscription(), topic)) {
                throw new IllegalStateException("Listener " + listener.id() + " reads " + topic
                        + ", so the letter would come back to it; set dead-letter.topic, or skip the record");
            }
            return owner.giveUp(partition, offset, OnFailure.DEAD_LETTER);
        });
    }

    private <T> CompletableFuture<T> askOwner(
            TopicPartition partition, Function<GroupMember, CompletableFuture<T>> request) {
        return forUser(() -> {
            ListenerSession current = running();
            GroupMember owner = current.findOwner(partition);
            if (owner == null) {
                throw new IllegalArgumentException(
                        partition + " is not assigned to listener " + listener.id() + " in this process");
            }
            return current.whileRunning(request.apply(owner));
        });
    }

    @Override
    public synchronized CompletableFuture<Replayed> replayDeadLetters() {
        return forUser(this::beginReplay);
    }

    private CompletableFuture<Replayed> beginReplay() {
        if (replay != null && !replay.result().isDone()) {
            throw new IllegalStateException("Listener " + listener.id() + " is replaying its dead letters already");
        }
        if (live.isPaused()) {
            throw new IllegalStateException("Listener " + listener.id() + " is paused");
        }
        replay = new DeadLetterReplay(running());
        return replay.result();
    }

    /** Keeps whatever a user chains to the future off this library's threads and locks. */
    private <T> CompletableFuture<T> forUser(Supplier<CompletableFuture<T>> operation) {
        try {
            return listener.environment()
                    .asApplication(operation)
                    .whenCompleteAsync((result, error) -> {}, answerThreads);
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    private ListenerSession running() {
        ListenerSession current = session;
        if (current == null || current.state() != ListenerStatus.State.RUNNING) {
            throw new IllegalStateException("Listener " + listener.id() + " is not running");
        }
        return current;
    }

    @Override
    public CompletableFuture<Void> awaitAssigned(Duration timeout) {
        return forUser(() -> waits.assigned(() -> session, timeout));
    }

    @Override
    public CompletableFuture<Void> awaitCaughtUp(Duration timeout) {
        return forUser(() -> waits.caughtUp(() -> session, timeout));
    }

    @Override
    public ListenerStatus status() {
        ListenerSession current = session;
        if (current == null || current.hasEnded()) {
            return StatusSnapshots.stopped(listener, current == null ? null : current.deathCause());
        }
        return StatusSnapshots.of(current, replaying());
    }

    @Override
    public long count(Tally tally) {
        return listener.tallies().get(tally);
    }
}
