package io.penstock.internal.dispatch;

import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RebalanceListener;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The optional code around one listener.
 *
 * @param failurePolicy null for the one that the settings describe
 */
public record DispatchHooks(
        @Nullable FailurePolicy failurePolicy,
        List<RebalanceListener> rebalanceListeners,
        EventSink events,
        @Nullable CallTimer timer,
        @Nullable CallObserver observer) {

    public static final DispatchHooks NONE = new DispatchHooks(null, List.of(), EventSink.NONE, null, null);
}
