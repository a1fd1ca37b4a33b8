package io.penstock.internal.group;

import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * The message that a member leaves, until the coordinator has it. Without it the group would wait a session timeout for
 * the member, so it follows a coordinator that has moved. A dead cluster must not hold up a stop, so it does that only for
 * a moment. Owned by the engine thread.
 */
final class PendingLeave<R extends ApiMessage> {

    private static final long RETRY_FOR_MS = 1_000;

    private final LoopClock clock;
    private final Coordinator coordinator;
    private final FailoverBackoff backoff;
    private final Api<R> api;
    private final IntFunction<? extends ApiMessage> body;
    private final ToIntFunction<R> errorCode;
    private long giveUpAt = LoopClock.NEVER;
    private boolean inFlight;
    private boolean over;

    PendingLeave(
            LoopClock clock,
            Coordinator coordinator,
            Api<R> api,
            IntFunction<? extends ApiMessage> body,
            ToIntFunction<R> errorCode) {
        this.clock = clock;
        this.coordinator = coordinator;
        this.backoff = coordinator.newBackoff();
        this.api = api;
        this.body = body;
        this.errorCode = errorCode;
    }

    boolean isOver() {
        return over;
    }

    void step() {
        if (over || inFlight) {
            return;
        }
        Route route = coordinator.route();
        if (route != null && backoff.isDue()) {
            inFlight = true;
            coordinator.send(
                    route,
                    api,
                    0,
                    body,
                    response -> onOutcome(coordinator.handles(Errors.forCode((short) errorCode.applyAsInt(response)))),
                    failure -> onOutcome(failure instanceof DisconnectException));
        } else {
            over = isOutOfTime();
        }
    }

    private void onOutcome(boolean worthRetrying) {
        inFlight = false;
        over = !worthRetrying || isOutOfTime();
        backoff.failOver();
    }

    /**
     * Whether to give up on leaving. The time allowed for retries starts with the first call, after the first failure.
     */
    private boolean isOutOfTime() {
        giveUpAt = Math.min(giveUpAt, clock.now() + RETRY_FOR_MS);
        return clock.reached(giveUpAt);
    }
}
