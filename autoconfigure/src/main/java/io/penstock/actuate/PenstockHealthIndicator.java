package io.penstock.actuate;

import io.penstock.autoconfigure.internal.container.ManagedListener;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.internal.dispatch.ListenerStatus;
import java.util.EnumSet;
import java.util.Set;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/** Reports the worst of the listeners, from snapshots: a health check never waits for a broker. */
final class PenstockHealthIndicator implements HealthIndicator {

    /** Boot answers 200 for a status that it does not know, which is right here: a restart would not help. */
    static final Status STALLED = new Status("STALLED");

    private final ManagedListeners listeners;

    PenstockHealthIndicator(ManagedListeners listeners) {
        this.listeners = listeners;
    }

    @Override
    public Health health() {
        Health.Builder health = Health.up();
        Set<ListenerCondition> conditions = EnumSet.noneOf(ListenerCondition.class);
        for (ManagedListener listener : listeners.listeners()) {
            ListenerStatus status = listener.runtime().status();
            conditions.add(ListenerCondition.of(status));
            health.withDetail(listener.id(), ListenerReport.summary(listener, status));
        }
        if (conditions.contains(ListenerCondition.DEAD) || conditions.contains(ListenerCondition.UNREACHABLE)) {
            health.down();
        } else if (conditions.contains(ListenerCondition.STALLED)) {
            health.status(STALLED);
        }
        return health.build();
    }
}
