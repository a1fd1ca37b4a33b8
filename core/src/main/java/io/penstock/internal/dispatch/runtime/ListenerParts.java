package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.execute.LiveSettings;
import io.penstock.internal.subscription.Subscription;

/** What a listener is made of, and keeps from one start to the next. */
record ListenerParts(
        DispatchSettings settings,
        RecordHandler handler,
        DispatchHooks hooks,
        LiveSettings live,
        Tallies tallies,
        Environment environment) {

    /** A user's policy may write dead letters whatever {@code on-failure} says. */
    Subscription subscription() {
        return settings.subscriptionWithoutDeadLetters(hooks.failurePolicy() != null);
    }

    String id() {
        return settings.id();
    }
}
