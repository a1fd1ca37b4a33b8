package io.penstock.internal.dispatch.session;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.Intake;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import io.penstock.internal.dispatch.schedule.Poller;
import io.penstock.internal.dispatch.schedule.Scheduler;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.engine.EngineListener;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.engine.ThreadedEngine;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of a listener: an engine, a poller, and the partitions that it owns. It passes what the engine says on to
 * the control thread, which owns its state; other threads only read {@link #tenures}.
 */
final class Member implements EngineListener {

    private static final Duration LEAST_FOR_LEAVING = Duration.ofMillis(1500);
    private static final Duration MOST_FOR_LEAVING = Duration.ofSeconds(10);

    final String clientId;
    final Duration handOverWait;
    final Map<TopicPartition, Tenure> tenures = new ConcurrentHashMap<>();
    final Intake intake;
    final Commits commits;

    private final MemberPlan plan;
    private final ListenerContext context;
    private final Arrivals arrivals;
    private final Departures departures;
    private final LongSupplier bytesPerStage;

    /** Assignments that the engine has made and the control thread has not seen. */
    private final AtomicInteger unseenAssignments = new AtomicInteger();

    private final Set<Position> rewinds =
            Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
    private volatile @Nullable Engine engine;
    private boolean stopping;

    Member(MemberPlan plan, LongSupplier bytesPerStage, Scheduler scheduler, Session session) {
        this.plan = plan;
        context = session.context;
        clientId = plan.clientId();
        handOverWait = plan.handOverWait();
        this.bytesPerStage = bytesPerStage;
        commits = new Commits(context, this::engine, tenures.values());
        intake = new Intake(scheduler, bytesPerStage, commits::soon, this::rewind, session::endOffset);
        arrivals = new Arrivals(this, context, session.handOvers, session.callbacks);
        departures = new Departures(this, context, session.handOvers, session.callbacks);
    }

    Engine engine() {
        return requireNonNull(engine);
    }

    /** Checks the Kafka properties and starts the engine's thread. Any thread may call it. */
    void prepare() {
        engine = ThreadedEngine.start(
                new EngineConfig(plan.properties(), EngineConfig.Caller.DISPATCHING, bytesPerStage), this);
    }

    /** A seek that a claim makes for itself. Any thread may call it. */
    private CompletableFuture<Void> rewind(TopicPartition partition, Position to) {
        rewinds.add(to);
        return engine().seek(partition, to).whenCompleteAsync((done, error) -> rewinds.remove(to), context.control());
    }

    /** Whether a feed that starts at this very object answers a rewind. */
    boolean isRewind(Position start) {
        return rewinds.contains(start);
    }

    /** For when another member could not be prepared. */
    void abort() {
        Engine started = engine;
        if (started != null) {
            started.close(Duration.ZERO, GroupMembershipOperation.DEFAULT);
        }
    }

    void start(String threadName) {
        context.threads()
                .named(threadName, true)
                .newThread(new Poller(intake, plan.checksCrcs()))
                .start();
        commits.start();
        engine().subscribe(plan.subscription()).exceptionally(error -> {
            context.die(Futures.cause(error));
            return null;
        });
    }

    CompletableFuture<Void> stop(Duration wait) {
        stopping = true;
        engine().expectClose();
        long deadline = System.nanoTime() + wait.toNanos();
        return departures.handOver(List.copyOf(tenures.values()), wait).thenCompose(handedOver -> {
            long left = engine().status().reachable() ? deadline - System.nanoTime() : 0;
            long nanos = Math.max(LEAST_FOR_LEAVING.toNanos(), Math.min(left, MOST_FOR_LEAVING.toNanos()));
            return engine().close(Duration.ofNanos(nanos), GroupMembershipOperation.DEFAULT);
        });
    }

    /** What keeps this member from being fully assigned, or null. Any thread may ask. */
    @Nullable
    String missingAssignment() {
        EngineStatus status = engine().status();
        if (!status.settled() || unseenAssignments.get() > 0) {
            return clientId + " has not joined its group yet " + status.problems();
        }
        for (Tenure tenure : tenures.values()) {
            Claim claim = tenure.claim;
            if (claim == null || !claim.isOpen()) {
                return "the position of " + tenure.partition + " is not settled yet " + status.problems();
            }
        }
        return null;
    }

    @Override
    public void onAssigned(Set<TopicPartition> added) {
        Set<TopicPartition> partitions = Set.copyOf(added);
        unseenAssignments.incrementAndGet();
        context.control().execute(() -> {
            if (!stopping && !partitions.isEmpty()) {
                for (TopicPartition partition : partitions) {
                    Tenure tenure = new Tenure(partition);
                    tenures.put(partition, tenure);
                    arrivals.assigned(tenure);
                }
                context.publish(new DispatchEvent.Assigned(partitions));
            }
            unseenAssignments.decrementAndGet();
        });
    }

    @Override
    public CompletionStage<?> onRevoking(Set<TopicPartition> partitions) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        CompletableFuture<Void> done = new CompletableFuture<>();
        context.control()
                .execute(() -> departures.handOver(owned(copy), handOverWait).thenRun(() -> done.complete(null)));
        return done;
    }

    @Override
    public CompletionStage<?> onLost(Set<TopicPartition> partitions) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        CompletableFuture<Void> done = new CompletableFuture<>();
        context.control().execute(() -> {
            departures.lose(owned(copy));
            done.complete(null);
        });
        return done;
    }

    private List<Tenure> owned(Set<TopicPartition> partitions) {
        return partitions.stream().map(tenures::get).filter(Objects::nonNull).toList();
    }

    @Override
    public void onFeed(PartitionFeed feed) {
        context.control().execute(() -> {
            Tenure tenure = tenures.get(feed.partition());
            if (tenure == null) {
                feed.setPaused(true);
            } else {
                arrivals.feed(tenure, feed);
            }
        });
    }

    @Override
    public void onFetched() {
        intake.wake();
    }

    @Override
    public void onError(KafkaException error) {
        // The engine has logged it, shows it among its problems, and tries again.
    }

    @Override
    public void onDeath(Throwable cause) {
        context.die(cause);
    }
}
