package io.penstock.autoconfigure.internal.container;

import io.penstock.container.ListenerEvent;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.CallTimer;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import org.jspecify.annotations.Nullable;

/** Beans of this type watch every listener, also those created at run time. The first timer and observer given are used. */
public interface ListenerInstrumentation {

    default @Nullable CallTimer timer(DispatchSettings settings) {
        return null;
    }

    /** Asked only with {@code observation-enabled}. */
    default @Nullable CallObserver observer(DispatchSettings settings) {
        return null;
    }

    default void created(ListenerRuntime runtime) {}

    /** Called after each start of the listener. */
    default void started(ListenerRuntime runtime) {}

    /** Called for each event, before it is published to the application. */
    default void event(ListenerRuntime runtime, ListenerEvent event) {}

    /** Called when the listener has been removed and has stopped. */
    default void removed(ListenerRuntime runtime) {}
}
