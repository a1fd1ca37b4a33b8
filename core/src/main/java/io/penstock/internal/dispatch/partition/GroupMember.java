package io.penstock.internal.dispatch.partition;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.MemberDispatcher;
import io.penstock.internal.dispatch.execute.PartitionOwner;
import io.penstock.internal.dispatch.execute.PartitionReport;
import io.penstock.internal.dispatch.execute.PartitionResults;
import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineListener;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.Causes;
import io.penstock.listener.OnFailure;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of a listener: an engine, a thread, and the partitions that it owns. It passes what the engine says on to
 * the control thread. Its other public methods are safe on any thread, unless they say otherwise.
 */
public final class GroupMember implements EngineListener {

    private static final Duration LEAST_FOR_LEAVING = Duration.ofMillis(1500);
    private static final Duration MOST_FOR_LEAVING = Duration.ofSeconds(10);
    private static final Duration SEEK_COMMIT_TIMEOUT = Duration.ofSeconds(30);

    private final MemberPlan plan;
    private final ListenerServices services;
    private final DispatchContext context;
    private final MemberDispatcher dispatcher;
    private final Duration handOverWait;
    /** Written by the control thread alone. */
    private final Map<TopicPartition, PartitionAssignment> assignments = new ConcurrentHashMap<>();

    private final ProgressStore store;
    private final ProgressCommitter committer;
    private final AssignmentAnnouncer announcer;
    private final PartitionReleaser releaser;
    /** Assignments that the engine has made and the control thread has not seen. */
    private final AtomicInteger unseenAssignments = new AtomicInteger();

    private volatile @Nullable Engine engine;
    private long seeks;
    private boolean stopping;

    public GroupMember(MemberPlan plan, ListenerServices services, MemberDispatcher dispatcher) {
        this.plan = plan;
        this.services = services;
        this.dispatcher = dispatcher;
        context = services.context();
        handOverWait = plan.handOverWait();
        store = newStore();
        committer = new ProgressCommitter(context, store, assignments.values());
        announcer = new AssignmentAnnouncer(services, this::engine);
        releaser = new PartitionReleaser(
                services, committer, handOverWait, each -> assignments.remove(each.partition(), each));
    }

    private ProgressStore newStore() {
        Publisher publisher = context.publisher();
        if (context.settings().output().transactional()) {
            return new TransactionCommits(
                    context,
                    this::engine,
                    assignments.values(),
                    publisher.transactionSender(clientId(), plan.instanceId()));
        }
        ResultCourier courier = context.handler().publishes()
                ? new ResultCourier(context, assignments.values(), publisher.resultSender(clientId()))
                : null;
        return new OffsetCommits(context, this::engine, assignments.values(), courier);
    }

    public String clientId() {
        return plan.clientId();
    }

    public MemberDispatcher dispatcher() {
        return dispatcher;
    }

    public Engine engine() {
        return requireNonNull(engine);
    }

    /** Starts its engine, which checks the Kafka properties and does nothing more before {@link #start}. */
    public void prepare(BiFunction<Map<String, Object>, EngineListener, Engine> engines) {
        engine = engines.apply(plan.properties(), this);
    }

    /** Discards this member before it has started, because another member could not be prepared. */
    public void abort() {
        Engine started = engine;
        if (started != null) {
            started.close(Duration.ZERO, GroupMembershipOperation.DEFAULT);
        }
    }

    public void start() {
        dispatcher.start();
        committer.start();
        engine().subscribe(plan.subscription()).exceptionally(error -> {
            context.stopSwitch().die(Causes.unwrap(error));
            return null;
        });
    }

    /** Hands its partitions over and leaves the group. For the control thread. */
    public CompletableFuture<Void> stop(Duration wait) {
        stopping = true;
        engine().expectClose();
        long deadline = services.waits().deadlineAfter(wait);
        return releaser.handOver(List.copyOf(assignments.values()), wait).thenCompose(handedOver -> {
            long left =
                    engine().status().reachable() ? deadline - context.clock().nanos() : 0;
            long nanos = Math.max(LEAST_FOR_LEAVING.toNanos(), Math.min(left, MOST_FOR_LEAVING.toNanos()));
            return engine().close(Duration.ofNanos(nanos), GroupMembershipOperation.DEFAULT);
        });
    }

    /** A live view of the partitions that this member owns. */
    public Set<TopicPartition> partitions() {
        return Collections.unmodifiableSet(assignments.keySet());
    }

    private @Nullable StoredProgress progressOf(TopicPartition partition) {
        PartitionAssignment assignment = assignments.get(partition);
        return assignment == null ? null : assignment.current();
    }

    /** Null unless it owns the partition and knows its position. */
    public @Nullable PartitionReport report(TopicPartition partition) {
        StoredProgress progress = progressOf(partition);
        return progress == null ? null : progress.work().report(clientId(), progress.offset());
    }

    /** The last offset that the broker has confirmed, or -1. */
    public long committed(TopicPartition partition) {
        StoredProgress progress = progressOf(partition);
        return progress == null ? -1 : progress.offset();
    }

    public CompletableFuture<Void> giveUp(TopicPartition partition, long offset, OnFailure action) {
        PartitionAssignment assignment = assignments.get(partition);
        PartitionWork work = assignment == null ? null : assignment.work();
        if (assignment == null || work == null) {
            throw new IllegalStateException("The position of " + partition + " is not settled yet");
        }
        return work.giveUp(offset, action)
                .thenComposeAsync(givenUp -> store.confirmGiveUp(assignment), context.control());
    }

    /** The partition goes on undisturbed until the target is known to be good. */
    public CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target) {
        return SeekTargets.resolve(engine(), partition, target)
                .thenComposeAsync(
                        offset -> seekTo(partition, offset).thenApply(committed -> offset), context.control());
    }

    private CompletableFuture<Void> seekTo(TopicPartition partition, long offset) {
        PartitionAssignment assignment = assignments.get(partition);
        if (assignment == null) {
            throw new IllegalStateException(partition + " was handed over before the seek");
        }
        CompletableFuture<Void> committed = assignment.seekTo(offset);
        Timers.Timer timer = context.control()
                .after(
                        SEEK_COMMIT_TIMEOUT.toNanos(),
                        () -> committed.completeExceptionally(new java.util.concurrent.TimeoutException(
                                "The seek of " + partition + " is not committed yet")));
        return committed.whenComplete((done, error) -> timer.cancel());
    }

    /** What keeps this member from being fully assigned, or null. */
    public @Nullable String missingAssignment() {
        EngineStatus status = engine().status();
        if (!status.settled() || unseenAssignments.get() > 0) {
            return clientId() + " has not joined its group yet " + status.problems();
        }
        for (PartitionAssignment assignment : assignments.values()) {
            PartitionWork work = assignment.work();
            if (work == null || !work.isOpen()) {
                return "the position of " + assignment.partition() + " is not settled yet " + status.problems();
            }
        }
        return null;
    }

    @Override
    public void onAssigned(Set<TopicPartition> added) {
        List<TopicPartition> partitions =
                added.stream().sorted(MemberPlan.PARTITION_ORDER).toList();
        unseenAssignments.incrementAndGet();
        context.control().execute(() -> {
            if (!stopping && !partitions.isEmpty()) {
                partitions.forEach(this::assign);
                context.events().assigned(Set.copyOf(partitions));
            }
            unseenAssignments.decrementAndGet();
        });
    }

    private void assign(TopicPartition partition) {
        PendingSeek seek = new PendingSeek(partition, engine(), context.control(), () -> ++seeks);
        PartitionAssignment assignment =
                new PartitionAssignment(partition, services, handOverWait, seek, new AssignmentNeeds());
        assignments.put(partition, assignment);
        announcer.assigned(assignment);
    }

    private final class AssignmentNeeds implements PartitionAssignment.Member {

        @Override
        public PartitionWork newWork(
                PartitionFeed feed, @Nullable Marks marks, PartitionOwner owner, PartitionResults results) {
            long endOffset = services.endOffsets().applyAsLong(feed.partition());
            return dispatcher.begin(feed, marks, endOffset, owner, results, committer::progressed);
        }

        @Override
        public PartitionResults newResults() {
            return dispatcher.openResults(store);
        }

        @Override
        public void begun(PartitionAssignment assignment) {
            announcer.positioned(assignment);
        }

        @Override
        public void commitSoon() {
            committer.commitSoon();
        }

        @Override
        public CompletableFuture<Long> logStart(TopicPartition partition) {
            return SeekTargets.resolve(engine(), partition, SeekTarget.beginning());
        }
    }

    @Override
    public CompletionStage<?> onRevoking(Set<TopicPartition> partitions) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        return CompletableFuture.supplyAsync(() -> releaser.handOver(owned(copy), handOverWait), context.control())
                .thenCompose(handedOver -> handedOver)
                .thenComposeAsync(released -> store.quiet(), context.control())
                .whenComplete(this::dieOnError);
    }

    @Override
    public CompletionStage<?> onLost(Set<TopicPartition> partitions) {
        Set<TopicPartition> copy = Set.copyOf(partitions);
        return CompletableFuture.supplyAsync(
                        () -> {
                            releaser.lose(owned(copy));
                            return store.quiet();
                        },
                        context.control())
                .thenCompose(quiet -> quiet)
                .whenComplete(this::dieOnError);
    }

    private void dieOnError(@Nullable Object result, @Nullable Throwable error) {
        if (error != null) {
            context.stopSwitch().die(Causes.unwrap(error));
        }
    }

    private List<PartitionAssignment> owned(Set<TopicPartition> partitions) {
        return partitions.stream()
                .sorted(MemberPlan.PARTITION_ORDER)
                .map(assignments::get)
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public void onFeed(PartitionFeed feed) {
        context.control().execute(() -> {
            PartitionAssignment assignment = assignments.get(feed.partition());
            if (assignment == null) {
                feed.setPaused(true);
            } else {
                assignment.onFeed(feed);
            }
        });
    }

    @Override
    public void onFetched() {
        dispatcher.wake();
    }

    @Override
    public void onStandstill() {
        services.onStandstill().run();
    }

    @Override
    public void onError(KafkaException error) {
        // The engine has logged it, shows it among its problems, and tries again.
    }

    @Override
    public void onDeath(Throwable cause) {
        context.stopSwitch().die(cause);
    }
}
