package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.settings.RelaxedNames;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.support.PenstockThreads;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.ExitCodeGenerator;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * The registry, which also starts and stops the listeners with the application. Any thread may read it; changes take
 * turns at one lock, which is never held while waiting for a listener.
 */
public final class ManagedListeners
        implements ListenerRegistry, SmartInitializingSingleton, SmartLifecycle, DisposableBean, ExitCodeGenerator {

    /** spring-kafka's too, so that both kinds of listener stop together, and before the web server and producers. */
    private static final int PHASE = Integer.MAX_VALUE - 100;

    private final ConfigurableApplicationContext context;
    private final ListenerFactory factory;
    private final PenstockThreads threads;
    private final ListenerSupervisor supervisor;
    private final List<ManagedListener> listeners = new CopyOnWriteArrayList<>();
    private final Map<ManagedListener, CompletableFuture<Void>> leaving = new ConcurrentHashMap<>();
    private final Lock changes = new ReentrantLock();

    /** Where each listener was declared, by its uniform id. */
    private final Map<String, String> places = new HashMap<>();

    /** The listeners to start when the application starts, or starts again. */
    private final Set<ManagedListener> waiting = new LinkedHashSet<>();

    private volatile boolean running;

    public ManagedListeners(ConfigurableApplicationContext context) {
        this.context = context;
        this.factory = new ListenerFactory(context);
        ClassLoader loader = context.getBeanFactory().getBeanClassLoader();
        this.threads = loader == null ? PenstockThreads.forCaller() : PenstockThreads.of(loader);
        this.supervisor = new ListenerSupervisor(context, threads);
    }

    public List<ManagedListener> listeners() {
        return List.copyOf(listeners);
    }

    @Override
    public List<ListenerContainer> containers() {
        return List.copyOf(listeners);
    }

    @Override
    public Optional<ListenerContainer> find(String id) {
        return lookUp(id).map(listener -> listener);
    }

    private Optional<ManagedListener> lookUp(String id) {
        String wanted = RelaxedNames.uniform(id);
        return listeners.stream()
                .filter(listener -> RelaxedNames.uniform(listener.id()).equals(wanted))
                .findFirst();
    }

    @Override
    public ManagedListener container(String id) {
        return lookUp(id)
                .orElseThrow(() -> new IllegalArgumentException("There is no listener '" + id + "'."
                        + RelaxedNames.nearest(id, ids())
                                .map(nearest -> " The nearest id is '" + nearest + "'.")
                                .orElse("")));
    }

    private List<String> ids() {
        return listeners.stream().map(ManagedListener::id).toList();
    }

    @Override
    public void afterSingletonsInstantiated() {
        List<AnnotatedListeners.Found> annotated = AnnotatedListeners.in(context);
        // The keys are checked first, because a misspelt key would otherwise show as a missing setting.
        factory.checkKeys(Stream.concat(
                        ids().stream(),
                        annotated.stream().map(found -> found.definition().id()))
                .toList());
        annotated.forEach(found -> add(found.definition(), found.explicitId(), found.place()));
        factory.reportUnusedSettings();
    }

    @Override
    public ListenerContainer create(ListenerDefinition definition) {
        return add(definition, true, "created at run time");
    }

    private ManagedListener add(ListenerDefinition definition, boolean explicitId, String place) {
        changes.lock();
        try {
            String taken = places.get(RelaxedNames.uniform(definition.id()));
            if (taken != null) {
                throw new ListenerConfigurationException(
                        "Listener '%s' (%s) has the same id as %s.".formatted(definition.id(), place, taken),
                        "Give each an id of its own; case, dashes and dots do not tell ids apart.");
            }
            // Kafka and the listener's threads take the class loader from here, whichever thread this is.
            ManagedListener listener = threads.callHere(() -> factory.create(definition, explicitId, place, listeners));
            listener.superviseBy(supervisor);
            if (listener.settings().properties().isAutoStartup()) {
                startOrQueue(listener);
            }
            places.put(RelaxedNames.uniform(listener.id()), "'" + listener.id() + "' (" + place + ")");
            listeners.add(listener);
            return listener;
        } finally {
            changes.unlock();
        }
    }

    private void startOrQueue(ManagedListener listener) {
        if (!running) {
            waiting.add(listener);
            return;
        }
        try {
            listener.start();
        } catch (RuntimeException e) {
            threads.runHere(listener::retire);
            throw e;
        }
    }

    @Override
    public CompletableFuture<Void> remove(String id) {
        return remove(container(id)).copy();
    }

    private CompletableFuture<Void> remove(ManagedListener listener) {
        CompletableFuture<Void> removed = new CompletableFuture<>();
        CompletableFuture<Void> earlier = leaving.putIfAbsent(listener, removed);
        if (earlier != null) {
            return earlier;
        }
        changing(() -> waiting.remove(listener));
        threads.callHere(listener::retire).whenComplete((done, error) -> {
            changing(() -> {
                if (listeners.remove(listener)) {
                    places.remove(RelaxedNames.uniform(listener.id()));
                }
            });
            supervisor.forget(listener.restarts());
            leaving.remove(listener);
            removed.complete(null);
        });
        return removed;
    }

    @Override
    public void awaitAssigned(Duration timeout) {
        awaitAll(runtime -> runtime.awaitAssigned(timeout));
    }

    @Override
    public void awaitCaughtUp(Duration timeout) {
        awaitAll(runtime -> runtime.awaitCaughtUp(timeout));
    }

    /** Dead listeners are included, so that a test hears of them. */
    private void awaitAll(Function<ListenerRuntime, CompletableFuture<Void>> condition) {
        Map<ManagedListener, CompletableFuture<Void>> waits = new LinkedHashMap<>();
        for (ManagedListener listener : listeners) {
            if (listener.isRunning() || listener.runtime().state() == ListenerStatus.State.DEAD) {
                waits.put(listener, condition.apply(listener.runtime()));
            }
        }
        waits.forEach(ManagedListener::await);
    }

    @Override
    public void start() {
        changing(() -> {
            // Set first, so that Spring stops those already started if a later one fails.
            running = true;
            waiting.forEach(ManagedListener::start);
            waiting.clear();
        });
    }

    @Override
    public void stop(Runnable callback) {
        stopAll().thenRun(callback);
    }

    @Override
    public void stop() {
        stopAll().join();
    }

    private CompletableFuture<Void> stopAll() {
        changing(() -> {
            running = false;
            listeners.stream()
                    .filter(listener -> listener.restarts().isWanted() && !leaving.containsKey(listener))
                    .forEach(waiting::add);
        });
        supervisor.rest();
        return CompletableFuture.allOf(
                listeners.stream().map(ManagedListener::stop).toArray(CompletableFuture[]::new));
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    /** By now the listeners have stopped, or the shutdown phase has run out on them, so this hardly waits. */
    @Override
    public void destroy() {
        supervisor.rest();
        CompletableFuture<Void> removed =
                CompletableFuture.allOf(listeners.stream().map(this::remove).toArray(CompletableFuture[]::new));
        threads.completeAfter(Duration.ofSeconds(1), removed, null).join();
        factory.close();
    }

    /** For an application that ends itself through {@code SpringApplication.exit}. */
    @Override
    public int getExitCode() {
        boolean anyDead =
                listeners.stream().anyMatch(listener -> listener.runtime().state() == ListenerStatus.State.DEAD);
        return anyDead ? ListenerSupervisor.EXIT_CODE : 0;
    }

    private void changing(Runnable change) {
        changes.lock();
        try {
            change.run();
        } finally {
            changes.unlock();
        }
    }
}
