package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.Controls;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link ListenerRuntime}: makes a session for each start, and routes requests to it. */
public final class ManagedListener implements ListenerRuntime {

    private static final Logger LOG = LoggerFactory.getLogger(ManagedListener.class);

    private final DispatchSettings settings;
    private final RecordHandler handler;
    private final DispatchHooks hooks;
    private final Controls controls;
    private final PenstockThreads threads = PenstockThreads.forCaller();
    private final Executor eventThread;
    private final Executor answerThreads;

    // Written under this object's monitor.
    private volatile @Nullable Session session;
    private volatile @Nullable Replay replay;

    public ManagedListener(DispatchSettings settings, RecordHandler handler, DispatchHooks hooks) {
        this.settings = settings;
        this.handler = handler;
        this.hooks = hooks;
        controls = new Controls(settings);
        eventThread = threads.onDemand(settings.id() + "-events");
        answerThreads = threads.elastic(settings.id() + "-answers");
    }

    @Override
    public DispatchSettings settings() {
        return settings;
    }

    @Override
    public void start() {
        threads.runHere(this::startSession);
    }

    private synchronized void startSession() {
        if (state() == ListenerStatus.State.RUNNING) {
            return;
        }
        Session previous = session;
        if (previous != null && !previous.hasEnded()) {
            throw new IllegalStateException("Listener " + settings.id() + " is still stopping");
        }
        Session next = new Session(
                settings, handler, hooks, controls, DeadLetterFormat.of(settings, false), this::publish, null);
        next.start();
        session = next;
        // A pause that came during the start has not reached this session.
        next.refresh();
    }

    private void publish(DispatchEvent event) {
        eventThread.execute(() -> {
            try {
                hooks.events().accept(event);
            } catch (RuntimeException e) {
                LOG.error("[{}] An event listener failed on {}", settings.id(), event, e);
            }
        });
    }

    @Override
    public synchronized CompletableFuture<Void> stop() {
        Session current = session;
        if (current == null) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> replayEnded =
                replay == null ? CompletableFuture.completedFuture(null) : replay.cancel();
        return forUser(() -> CompletableFuture.allOf(current.stop(), replayEnded));
    }

    @Override
    public ListenerStatus.State state() {
        Session current = session;
        return current == null ? ListenerStatus.State.STOPPED : current.state();
    }

    @Override
    public void pause() {
        change(controls::pause);
    }

    @Override
    public void resume() {
        change(controls::resume);
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        change(() -> controls.pause(partitions));
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        change(() -> controls.resume(partitions));
    }

    @Override
    public void setWorkers(int workers) {
        if (settings.dispatch() == Dispatch.THREAD_PER_CONSUMER) {
            throw new IllegalStateException(
                    "Listener " + settings.id() + " has no workers, since its dispatch is thread-per-consumer");
        }
        change(() -> controls.workers(workers));
    }

    @Override
    public void setRateLimit(double recordsPerSecond) {
        change(() -> controls.rateLimit(recordsPerSecond));
    }

    private void change(Runnable change) {
        change.run();
        Stream.of(session, replaying()).filter(Objects::nonNull).forEach(Session::refresh);
    }

    private @Nullable Session replaying() {
        Replay current = replay;
        return current == null ? null : current.session();
    }

    @Override
    public CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target) {
        return forUser(() -> Seek.perform(owner(partition), partition, target));
    }

    @Override
    public CompletableFuture<Void> skip(TopicPartition partition, long offset) {
        return forUser(() -> claim(partition).giveUp(offset, OnFailure.SKIP));
    }

    @Override
    public CompletableFuture<Void> deadLetter(TopicPartition partition, long offset) {
        return forUser(() -> claim(partition).giveUp(offset, OnFailure.DEAD_LETTER));
    }

    @Override
    public synchronized CompletableFuture<Replayed> replayDeadLetters() {
        return forUser(this::beginReplay);
    }

    private CompletableFuture<Replayed> beginReplay() {
        if (replay != null && !replay.result().isDone()) {
            throw new IllegalStateException("Listener " + settings.id() + " is replaying its dead letters already");
        }
        if (controls.isPaused()) {
            throw new IllegalStateException("Listener " + settings.id() + " is paused");
        }
        replay = new Replay(running(), handler, hooks);
        return replay.result();
    }

    private <T> CompletableFuture<T> forUser(Supplier<CompletableFuture<T>> operation) {
        return threads.callHere(() -> Futures.forUser(operation, answerThreads));
    }

    private Session running() {
        Session current = session;
        if (current == null || current.state() != ListenerStatus.State.RUNNING) {
            throw new IllegalStateException("Listener " + settings.id() + " is not running");
        }
        return current;
    }

    private Member owner(TopicPartition partition) {
        Member owner = running().findOwner(partition);
        if (owner == null) {
            throw new IllegalArgumentException(
                    partition + " is not assigned to listener " + settings.id() + " in this process");
        }
        return owner;
    }

    private Claim claim(TopicPartition partition) {
        Tenure tenure = owner(partition).tenures.get(partition);
        Claim claim = tenure == null ? null : tenure.claim;
        if (claim == null) {
            throw new IllegalStateException("The position of " + partition + " is not settled yet");
        }
        return claim;
    }

    @Override
    public CompletableFuture<Void> awaitAssigned(Duration timeout) {
        return forUser(() -> Waits.assigned(settings.id(), () -> session, timeout));
    }

    @Override
    public CompletableFuture<Void> awaitCaughtUp(Duration timeout) {
        long start = System.nanoTime();
        return forUser(() -> Waits.assigned(settings.id(), () -> session, timeout)
                .thenCompose(assigned -> Waits.caughtUp(running(), timeout.minusNanos(System.nanoTime() - start))));
    }

    @Override
    public ListenerStatus status() {
        Session current = session;
        if (current == null || current.hasEnded()) {
            return SessionStatus.stopped(settings, controls, current == null ? null : current.deathCause());
        }
        return SessionStatus.of(current, replaying());
    }

    @Override
    public long count(Tally tally) {
        return controls.count(tally);
    }
}
