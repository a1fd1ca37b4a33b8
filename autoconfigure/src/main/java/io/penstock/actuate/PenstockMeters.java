package io.penstock.actuate;

import io.micrometer.core.instrument.MeterRegistry;
import io.penstock.autoconfigure.internal.container.ListenerInstrumentation;
import io.penstock.container.ListenerEvent;
import io.penstock.internal.dispatch.CallTimer;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Gives each listener its meters, and takes them away with it. Any thread may call it. */
final class PenstockMeters implements ListenerInstrumentation {

    private final MeterRegistry registry;
    // Timers are kept apart from the other meters, because they are needed to construct the listener.
    private final Map<String, MeterGroup> timers = new ConcurrentHashMap<>();
    private final Map<ListenerRuntime, ListenerMeters> listeners = new ConcurrentHashMap<>();

    PenstockMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public CallTimer timer(DispatchSettings settings) {
        MeterGroup group = new MeterGroup(registry, ListenerMeters.tags(settings));
        timers.put(settings.id(), group);
        return new CallMeters(group);
    }

    @Override
    public void created(ListenerRuntime runtime) {
        listeners.put(runtime, new ListenerMeters(registry, runtime));
    }

    @Override
    public void started(ListenerRuntime runtime) {
        update(runtime);
    }

    @Override
    public void event(ListenerRuntime runtime, ListenerEvent event) {
        update(runtime);
    }

    @Override
    public void removed(ListenerRuntime runtime) {
        Optional.ofNullable(listeners.remove(runtime)).ifPresent(ListenerMeters::remove);
        Optional.ofNullable(timers.remove(runtime.settings().id())).ifPresent(MeterGroup::remove);
    }

    private void update(ListenerRuntime runtime) {
        Optional.ofNullable(listeners.get(runtime)).ifPresent(ListenerMeters::update);
    }
}
