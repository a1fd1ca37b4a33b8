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

    /** After each start. */
    default void started(ListenerRuntime runtime) {}

    /** Before the application hears of it. */
    default void event(ListenerRuntime runtime, ListenerEvent event) {}

    /** After its last stop. */
    default void removed(ListenerRuntime runtime) {}
}
