package io.penstock.internal.dispatch;

import io.penstock.internal.dispatch.session.ManagedListener;

/** Creates listener runtimes. */
public final class ListenerRuntimes {

    private ListenerRuntimes() {}

    /** The runtime is stopped, and has no thread or connection yet. */
    public static ListenerRuntime create(DispatchSettings settings, RecordHandler handler, DispatchHooks hooks) {
        return new ManagedListener(settings, handler, hooks);
    }
}
