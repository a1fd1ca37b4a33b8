package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.binding.BoundListener;
import io.penstock.autoconfigure.internal.settings.ClientCheck;
import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerEvent;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.support.Causes;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;

/** One listener of the application. Its state is the runtime's and its {@link AutoRestart}'s, so any thread may call it. */
public final class ManagedListener implements ListenerContainer {

    private static final Logger LOG = LoggerFactory.getLogger(ManagedListener.class);

    private final ListenerSettings settings;
    private final BoundListener code;
    private final List<ListenerInstrumentation> instruments;
    private final ApplicationEventPublisher events;
    private final ListenerRuntime runtime;
    private final AutoRestart restarts;
    private volatile Runnable afterStart = () -> {};
    private volatile boolean retired;

    ManagedListener(ListenerSettings settings, BoundListener code, HookBeans hooks, ApplicationEventPublisher events) {
        this.settings = settings;
        this.code = code;
        this.instruments = hooks.instruments();
        this.events = events;
        DispatchSettings dispatch = settings.dispatch();
        this.runtime = ListenerRuntimes.create(
                dispatch,
                code,
                new DispatchHooks(
                        hooks.failurePolicy(),
                        hooks.rebalanceListeners(),
                        new ListenerEventSink(settings.id(), this::publish),
                        first(instruments, one -> one.timer(dispatch)),
                        settings.properties().isObservationEnabled()
                                ? first(instruments, one -> one.observer(dispatch))
                                : null));
        this.restarts =
                new AutoRestart(settings.id(), new Restartable(settings, runtime, instruments), System::nanoTime);
        instruments.forEach(one -> one.created(runtime));
    }

    private record Restartable(
            ListenerSettings settings, ListenerRuntime runtime, List<ListenerInstrumentation> instruments)
            implements AutoRestart.Target {

        @Override
        public ListenerStatus.State state() {
            return runtime.state();
        }

        @Override
        public String deathType() {
            ListenerStatus.ErrorSummary cause = runtime.status().deathCause();
            return cause == null ? "" : cause.type();
        }

        @Override
        public void start() {
            ClientCheck.starting(settings, runtime::start);
            instruments.forEach(one -> one.started(runtime));
        }

        @Override
        public CompletableFuture<Void> stop() {
            return runtime.stop();
        }
    }

    private static <T> @Nullable T first(
            List<ListenerInstrumentation> instruments, Function<ListenerInstrumentation, @Nullable T> offer) {
        return instruments.stream()
                .map(offer)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    public ListenerRuntime runtime() {
        return runtime;
    }

    /** Whether its method returns results. */
    public boolean publishes() {
        return code.publishes();
    }

    public ListenerSettings settings() {
        return settings;
    }

    @Override
    public String id() {
        return settings.id();
    }

    @Override
    public String groupId() {
        return settings.groupId();
    }

    @Override
    public void start() {
        if (retired) {
            throw new IllegalStateException("Listener '" + id() + "' has been removed");
        }
        restarts.start();
        afterStart.run();
    }

    @Override
    public CompletableFuture<Void> stop() {
        return restarts.stop();
    }

    /** To be called before the first start. */
    void superviseBy(ListenerSupervisor supervisor) {
        afterStart = () -> supervisor.watch(restarts);
    }

    AutoRestart restarts() {
        return restarts;
    }

    /** What follows the listener's death, in words for an operator; null while it is not known to be dead. */
    public @Nullable String restartPlan() {
        return restarts.plan();
    }

    /** Stops for good. */
    CompletableFuture<Void> retire() {
        retired = true;
        return stop().thenRun(() -> {
            code.close();
            instruments.forEach(one -> one.removed(runtime));
        });
    }

    @Override
    public boolean isRunning() {
        return runtime.state() == ListenerStatus.State.RUNNING;
    }

    @Override
    public void pause() {
        runtime.pause();
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        runtime.pause(partitions);
    }

    @Override
    public void resume() {
        runtime.resume();
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        runtime.resume(partitions);
    }

    @Override
    public boolean isPaused() {
        return runtime.status().paused();
    }

    @Override
    public Set<TopicPartition> assignedPartitions() {
        return runtime.status().partitions().stream()
                .map(ListenerStatus.Partition::partition)
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public CompletableFuture<Long> seek(TopicPartition partition, SeekTarget target) {
        return runtime.seek(partition, target);
    }

    @Override
    public void setWorkers(int workers) {
        runtime.setWorkers(workers);
    }

    @Override
    public void setRateLimit(double recordsPerSecond) {
        runtime.setRateLimit(recordsPerSecond);
    }

    @Override
    public void awaitAssigned(Duration timeout) {
        await(runtime.awaitAssigned(timeout));
    }

    @Override
    public void awaitCaughtUp(Duration timeout) {
        await(runtime.awaitCaughtUp(timeout));
    }

    void await(CompletableFuture<Void> condition) {
        try {
            condition.get();
        } catch (ExecutionException e) {
            Throwable cause = Causes.unwrap(e);
            throw new IllegalStateException("Listener '" + id() + "': " + Causes.message(cause), cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for listener '" + id() + "'", e);
        }
    }

    private void publish(ListenerEvent event) {
        instruments.forEach(one -> one.event(runtime, event));
        try {
            events.publishEvent(event);
        } catch (RuntimeException | Error e) {
            LOG.error("An application event of listener '{}' was not handled", id(), Causes.printable(e));
        }
    }
}
