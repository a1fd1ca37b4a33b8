package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.StopSwitch;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.DispatchModel;
import io.penstock.internal.dispatch.execute.GuardedHooks;
import io.penstock.internal.dispatch.execute.LiveSettings;
import io.penstock.internal.dispatch.execute.MetadataLimit;
import io.penstock.internal.dispatch.outcome.CircuitBreaker;
import io.penstock.internal.dispatch.outcome.FailureJudge;
import io.penstock.internal.dispatch.partition.BoundedWaits;
import io.penstock.internal.dispatch.partition.EarlierCalls;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.partition.ListenerServices;
import io.penstock.internal.dispatch.partition.MemberPlan;
import io.penstock.internal.dispatch.partition.RebalanceCallbacks;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.queue.ResultBudget;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.engine.EngineConfig;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.Standstill;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener from one start to the next stop. Its methods are safe on any thread. */
final class ListenerSession {

    private static final Logger LOG = LoggerFactory.getLogger(ListenerSession.class);
    private static final long PUBLISHER_CLOSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ListenerParts listener;
    private final DispatchContext context;
    private final ListenerServices services;
    private final DispatchModel model;
    private final List<GroupMember> members = new ArrayList<>();
    private final Environment.BufferShare buffers;
    private final LongSupplier bytesPerStage;
    private final StandstillStalls standstills;
    private final Alarm standstillCheck;
    private final RetentionWatch retention;
    private final Alarm retentionCheck;
    private final AtomicBoolean stopping = new AtomicBoolean();
    private final AtomicReference<@Nullable Throwable> deathCause = new AtomicReference<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /**
     * Starts no thread yet.
     *
     * @param events must not block
     * @param endOffsets where to stop reading each partition
     */
    ListenerSession(
            ListenerParts listener,
            DeadLetterFormat format,
            EventSink events,
            ToLongFunction<TopicPartition> endOffsets) {
        this.listener = listener;
        DispatchSettings settings = listener.settings();
        context = newContext(listener, format, events, new StopSwitch(this::die), this::watchRetention);
        retentionCheck = new Alarm(context.control(), RetentionWatch.PERIOD, this::checkRetention);
        BoundedWaits waits = new BoundedWaits(context.clock(), context.control());
        RebalanceCallbacks callbacks = new RebalanceCallbacks(
                settings.id(),
                listener.hooks().rebalanceListeners(),
                listener.environment().onDemand(settings.id() + "-rebalance"));
        standstillCheck = new Alarm(context.control(), StandstillStalls.PERIOD, this::checkStandstills);
        services = new ListenerServices(
                context, waits, new EarlierCalls(context, waits), callbacks, endOffsets, standstillCheck::set);
        standstills = new StandstillStalls(settings.id(), settings.stallTimeout(), listener.live()::isPaused);
        retention = new RetentionWatch(settings.id(), context.clock(), context.control());
        model = DispatchModelChoice.of(settings).create(context);
        List<MemberPlan> plans = MemberPlan.of(settings, listener.subscription());
        buffers = listener.environment().buffers(settings.maxBufferedBytes());
        // Each member has one part for fetched bytes, one for decoded ones, and more for results if it has any.
        long stages = 2L + (context.writesWithProgress() ? ResultBudget.PARTS : 0);
        bytesPerStage = () -> buffers.bytes().getAsLong() / (stages * plans.size());
        try {
            for (int i = 0; i < plans.size(); i++) {
                members.add(new GroupMember(
                        plans.get(i),
                        services,
                        model.addMember(i, bytesPerStage, plans.get(i).checksCrcs())));
            }
        } catch (RuntimeException e) {
            buffers.giveBack().run();
            throw e;
        }
    }

    private static DispatchContext newContext(
            ListenerParts listener,
            DeadLetterFormat format,
            EventSink events,
            StopSwitch stopSwitch,
            Runnable onUnfinished) {
        DispatchSettings settings = listener.settings();
        DispatchHooks hooks = listener.hooks();
        Environment environment = listener.environment();
        CircuitBreaker breaker = new CircuitBreaker(settings.id(), settings.breaker());
        GuardedHooks guarded = new GuardedHooks(settings.id(), hooks.timer(), hooks.observer());
        return new DispatchContext(
                settings,
                listener.handler(),
                guarded,
                listener.live(),
                listener.tallies(),
                events,
                stopSwitch,
                environment.clock(),
                environment.timers(settings.id() + "-control", true, stopSwitch::die),
                environment,
                breaker,
                new FailureJudge(settings, hooks.failurePolicy(), breaker, environment.clock(), stopSwitch),
                environment.publisher(settings, format, guarded.observer()),
                new MetadataLimit(settings.id()),
                onUnfinished);
    }

    /** Starts the members, and throws if the Kafka properties are invalid. */
    void start() {
        try {
            members.forEach(member -> member.prepare((properties, callbacks) -> listener.environment()
                    .startEngine(
                            new EngineConfig(properties, EngineConfig.Caller.DISPATCHING, bytesPerStage), callbacks)));
        } catch (RuntimeException e) {
            members.forEach(GroupMember::abort);
            buffers.giveBack().run();
            throw e;
        }
        members.forEach(GroupMember::start);

        Duration idleInterval = listener.settings().idleEventInterval();
        if (idleInterval != null) {
            new IdleWatch(context, members, idleInterval).start();
        }
    }

    private void watchRetention() {
        retentionCheck.set();
    }

    private void checkRetention() {
        if (retention.update(members)) {
            retentionCheck.set();
        }
    }

    private void checkStandstills() {
        List<Standstill> begun =
                standstills.update(members.stream().flatMap(member -> member.engine().status().standstills().stream()));
        listener.tallies().add(Tally.STALLS, begun.size());
        if (!standstills.current().isEmpty()) {
            standstillCheck.set();
        }
    }

    ListenerParts listener() {
        return listener;
    }

    List<GroupMember> members() {
        return Collections.unmodifiableList(members);
    }

    /** The engine of any one member, for look-ups that do not depend on which member asks. */
    Engine engine() {
        return members.get(0).engine();
    }

    Set<TopicPartition> partitions() {
        return members.stream().flatMap(member -> member.partitions().stream()).collect(Collectors.toUnmodifiableSet());
    }

    @Nullable
    GroupMember findOwner(TopicPartition partition) {
        return members.stream()
                .filter(member -> member.partitions().contains(partition))
                .findAny()
                .orElse(null);
    }

    boolean isBreakerOpen() {
        return context.breaker().isOpen();
    }

    int busyWorkers() {
        return model.busyWorkers();
    }

    List<Standstill> standstills() {
        return standstills.current();
    }

    List<String> warnings() {
        return retention.warnings();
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

    /** Fails the future when this session ends, since nothing would complete it afterwards. */
    <T> CompletableFuture<T> whileRunning(CompletableFuture<T> request) {
        CompletableFuture<T> ended = stopped.thenApply(done -> {
            throw new IllegalStateException("Listener " + listener.id() + " has been stopped");
        });
        return request.applyToEither(ended, result -> result);
    }

    /** Applies what has changed in the {@link LiveSettings}. */
    void refresh() {
        members.forEach(member -> member.dispatcher().refresh());
    }

    /** May be called under a scheduler's lock. */
    private void die(Throwable cause) {
        if (deathCause.compareAndSet(null, cause)) {
            stop();
            LOG.error("[{}] The listener cannot go on, and stops", listener.id(), Causes.printable(cause));
            context.events().died(cause);
        }
    }

    CompletableFuture<Void> stop() {
        if (stopping.compareAndSet(false, true)) {
            context.stopSwitch().halt();
            context.control().execute(this::windDown);
        }
        return stopped;
    }

    private void windDown() {
        Duration wait = listener.settings().shutdownWait();
        context.control().after(wait.toNanos(), services.waits()::runOutOfTime);
        CompletableFuture<Void> earlierCalls = services.earlierCalls().allEnded();
        // If dispatch has died of a fault of its own, the hand-over may fail too, and the stop must still end.
        BoundedWaits.all(members.stream()
                        .map(member -> CompletableFuture.completedFuture(wait).thenCompose(member::stop)))
                .thenCompose(left -> earlierCalls)
                .whenCompleteAsync((done, error) -> closeDown(error), context.control());
    }

    private void closeDown(@Nullable Throwable error) {
        if (error != null) {
            LOG.warn("[{}] The listener did not stop cleanly", listener.id(), Causes.unwrap(error));
            members.forEach(GroupMember::abort);
        }
        model.shutdown();
        members.forEach(member -> member.dispatcher().shutdown());
        services.callbacks().close();
        buffers.giveBack().run();
        services.waits()
                .atMost(context.publisher().close(), PUBLISHER_CLOSE_NANOS)
                .thenRun(() -> {
                    context.control().shutdown();
                    stopped.complete(null);
                });
    }
}
