package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.execute.LiveSettings;
import io.penstock.internal.support.PenstockThreads;

/** Creates listener runtimes. Each is stopped, and has no thread or connection yet. */
public final class ListenerRuntimes {

    private ListenerRuntimes() {}

    /** Its threads get the caller's context class loader. */
    public static ListenerRuntime create(DispatchSettings settings, RecordHandler handler, DispatchHooks hooks) {
        return create(settings, handler, hooks, new RealEnvironment(PenstockThreads.forCaller()));
    }

    public static ListenerRuntime create(
            DispatchSettings settings, RecordHandler handler, DispatchHooks hooks, Environment environment) {
        if (settings.output().transactional() && handler.acknowledges()) {
            throw new IllegalArgumentException(
                    "exactly-once: kafka cannot serve a listener that takes an Acknowledgment; return a CompletionStage instead");
        }
        return new RestartableRuntime(
                new ListenerParts(settings, handler, hooks, new LiveSettings(settings), new Tallies(), environment));
    }
}
