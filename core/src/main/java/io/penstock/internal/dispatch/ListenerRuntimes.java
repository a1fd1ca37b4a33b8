package io.penstock.internal.dispatch;

/** Creates listener runtimes. */
public final class ListenerRuntimes {

    private ListenerRuntimes() {}

    /** The runtime is stopped, and has no thread or connection yet. */
    public static ListenerRuntime create(DispatchSettings settings, RecordHandler handler, DispatchHooks hooks) {
        throw new UnsupportedOperationException("The dispatchers are not built yet");
    }
}
