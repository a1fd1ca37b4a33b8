package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.StandstillStalls;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.Controls;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import io.penstock.internal.dispatch.schedule.Scheduler;
import io.penstock.internal.support.Standstill;
import io.penstock.internal.support.TotalBufferBudget;
import io.penstock.listener.Dispatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener from one start to the next stop. Its methods are safe on any thread. */
final class Session {

    static final Comparator<TopicPartition> PARTITION_ORDER =
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

    private static final Logger LOG = LoggerFactory.getLogger(Session.class);

    final ListenerContext context;
    final HandOvers handOvers;
    final Callbacks callbacks;
    final StandstillStalls standstills;
    final List<Member> members = new ArrayList<>();
    final List<Scheduler> schedulers = new ArrayList<>();

    private final DispatchSettings settings;
    private final TotalBufferBudget.Share buffers;
    private final @Nullable Map<TopicPartition, Long> endOffsets;
    private final AtomicBoolean stopping = new AtomicBoolean();
    private final AtomicReference<@Nullable Throwable> deathCause = new AtomicReference<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /**
     * Starts no thread yet.
     *
     * @param replayUntil null, or where to stop in the dead-letter partitions that are being replayed
     */
    Session(
            DispatchSettings settings,
            RecordHandler handler,
            DispatchHooks hooks,
            Controls controls,
            DeadLetterFormat format,
            Consumer<DispatchEvent> events,
            @Nullable Map<TopicPartition, Long> replayUntil) {
        this.settings = settings;
        endOffsets = replayUntil;
        context = new ListenerContext(settings, handler, hooks, controls, format, events, this::die);
        handOvers = new HandOvers(context);
        callbacks = new Callbacks(settings.id(), hooks.rebalanceListeners(), context.threads());
        List<MemberPlan> plans = MemberPlan.of(settings);
        standstills = new StandstillStalls(settings.id(), settings.stallTimeout(), controls::isPaused);
        buffers = TotalBufferBudget.PROCESS.join(settings.maxBufferedBytes());
        // Each member has half for fetched bytes, and half for decoded ones.
        LongSupplier bytesPerStage = buffers.dividedBy(2 * plans.size());
        for (MemberPlan plan : plans) {
            if (schedulers.isEmpty() || settings.dispatch() == Dispatch.THREAD_PER_CONSUMER) {
                schedulers.add(new Scheduler(context));
            }
            Scheduler scheduler = schedulers.get(schedulers.size() - 1);
            members.add(new Member(plan, bytesPerStage, scheduler, this));
        }
    }

    void start() {
        try {
            members.forEach(Member::prepare);
        } catch (RuntimeException e) {
            members.forEach(Member::abort);
            buffers.close();
            throw e;
        }
        String role = settings.dispatch() == Dispatch.THREAD_PER_CONSUMER ? "-consumer-" : "-poller-";
        for (int i = 0; i < members.size(); i++) {
            members.get(i).start(settings.id() + role + i);
        }
        context.control().every(StandstillStalls.PERIOD, this::checkStandstills);
        Duration idleInterval = settings.idleEventInterval();
        if (idleInterval != null) {
            context.control().after(idleInterval.toNanos(), () -> checkIdle(idleInterval));
        }
    }

    private void checkStandstills() {
        List<Standstill> begun =
                standstills.update(members.stream().flatMap(member -> member.engine().status().standstills().stream()));
        context.controls().add(Tally.STALLS, begun.size());
    }

    private void checkIdle(Duration interval) {
        long now = System.nanoTime();
        long idleNanos = members.stream()
                .mapToLong(member -> now - member.intake.lastRecordAt())
                .min()
                .orElse(0);
        long untilIdle = interval.toNanos() - idleNanos;
        if (untilIdle <= 0 && !context.isHalted() && SessionStatus.of(this).unfinishedRecords() == 0) {
            context.publish(new DispatchEvent.Idle(Duration.ofNanos(idleNanos), partitions()));
        }
        context.control().after(untilIdle > 0 ? untilIdle : interval.toNanos(), () -> checkIdle(interval));
    }

    long endOffset(TopicPartition partition) {
        return endOffsets == null ? Long.MAX_VALUE : endOffsets.getOrDefault(partition, 0L);
    }

    Set<TopicPartition> partitions() {
        return members.stream()
                .flatMap(member -> member.tenures.keySet().stream())
                .collect(Collectors.toUnmodifiableSet());
    }

    @Nullable
    Member findOwner(TopicPartition partition) {
        return members.stream()
                .filter(member -> member.tenures.containsKey(partition))
                .findAny()
                .orElse(null);
    }

    @Nullable
    Claim findClaim(TopicPartition partition) {
        Member owner = findOwner(partition);
        Tenure tenure = owner == null ? null : owner.tenures.get(partition);
        return tenure == null ? null : tenure.claim;
    }

    ListenerStatus.State state() {
        if (deathCause.get() != null) {
            return ListenerStatus.State.DEAD;
        }
        if (stopped.isDone()) {
            return ListenerStatus.State.STOPPED;
        }
        return stopping.get() ? ListenerStatus.State.STOPPING : ListenerStatus.State.RUNNING;
    }

    boolean hasEnded() {
        return stopped.isDone();
    }

    @Nullable
    Throwable deathCause() {
        return deathCause.get();
    }

    void refresh() {
        schedulers.forEach(Scheduler::refresh);
    }

    /** May be called under a scheduler's lock. */
    private void die(Throwable cause) {
        if (deathCause.compareAndSet(null, cause)) {
            stop();
            LOG.error("[{}] The listener cannot go on, and stops", settings.id(), cause);
            context.publish(new DispatchEvent.Died(cause));
        }
    }

    CompletableFuture<Void> stop() {
        if (stopping.compareAndSet(false, true)) {
            context.halt();
            context.control().execute(this::windDown);
        }
        return stopped;
    }

    private void windDown() {
        Duration wait = settings.shutdownWait();
        context.control().after(wait.toNanos(), handOvers::runOutOfTime);
        CompletableFuture<Void> earlierClaims = handOvers.allVacated();
        Futures.all(members.stream().map(member -> member.stop(wait)))
                .thenCompose(left -> earlierClaims)
                .whenCompleteAsync((done, error) -> closeDown(error), context.control());
    }

    private void closeDown(@Nullable Throwable error) {
        if (error != null) {
            LOG.warn("[{}] The listener did not stop cleanly", settings.id(), Futures.cause(error));
        }
        schedulers.forEach(Scheduler::shutdown);
        callbacks.close();
        buffers.close();
        context.threads()
                .completeAfter(Duration.ofMillis(500), context.close(), null)
                .whenComplete((closed, failure) -> {
                    context.control().shutdown();
                    stopped.complete(null);
                });
    }
}
