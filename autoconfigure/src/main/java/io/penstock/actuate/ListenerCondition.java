package io.penstock.actuate;

import io.penstock.internal.dispatch.ListenerStatus;

/** How a listener is doing, in the one word that health, meters and the endpoint all use. */
enum ListenerCondition {
    DEAD,
    UNREACHABLE,
    STALLED,
    PAUSED,
    RUNNING,
    STOPPED;

    static ListenerCondition of(ListenerStatus status) {
        return switch (status.state()) {
            case DEAD -> DEAD;
            case STOPPED, STOPPING -> STOPPED;
            case RUNNING -> {
                if (!status.reachable()) {
                    yield UNREACHABLE;
                }
                if (status.stalled()) {
                    yield STALLED;
                }
                yield status.paused() ? PAUSED : RUNNING;
            }
        };
    }
}
