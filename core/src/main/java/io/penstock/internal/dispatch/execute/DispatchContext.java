package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.StopSwitch;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.outcome.CircuitBreaker;
import io.penstock.internal.dispatch.outcome.FailureJudge;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;

/**
 * What the parts of one running listener share. Each component is safe on any thread.
 *
 * @param control the listener's control thread, which runs timers, commits and hand-overs, and never user code
 * @param events must not block
 * @param onUnfinished is run at each tick while work is unfinished, and must not block
 */
public record DispatchContext(
        DispatchSettings settings,
        RecordHandler handler,
        GuardedHooks hooks,
        LiveSettings live,
        Tallies tallies,
        EventSink events,
        StopSwitch stopSwitch,
        Clock clock,
        Timers control,
        ThreadHost threads,
        CircuitBreaker breaker,
        FailureJudge judge,
        Publisher publisher,
        MetadataLimit metadataLimit,
        Runnable onUnfinished) {

    /** Whether finished records may have results, or letters, that the broker has yet to store. */
    public boolean writesWithProgress() {
        return handler.publishes() || settings.output().transactional();
    }

    public String id() {
        return settings.id();
    }
}
