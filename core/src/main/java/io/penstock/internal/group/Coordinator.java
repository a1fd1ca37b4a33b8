package io.penstock.internal.group;

import io.penstock.internal.metadata.Brokers;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Route;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the group's coordinator, sends to it, and finds it again when it moves. Brokers go on naming a dead coordinator
 * until the controller has noticed, and a frozen one breaks no connection. So while the coordinator is in doubt, other
 * brokers are asked for its successor, without waiting for the requests to it to fail. Owned by the engine thread.
 */
final class Coordinator {

    static final String SUBJECT = "coordinator";

    private static final int FIRST_BATCHED_VERSION = 4;

    /** A coordinator that owes a prompt answer for this long is in doubt. */
    private static final long OVERDUE_MS = 2_000;

    private static final long LOOKUP_INTERVAL_WHILE_OVERDUE_MS = 1_000;

    private final StepContext context;
    private final LoopClock clock;
    private final Network network;
    private final MetadataUpdater metadata;
    private final Brokers brokers;
    private final String groupId;
    private final FailoverBackoff backoff;
    private final Consumer<KafkaException> onRefusal;

    private @Nullable Route route;
    private @Nullable String lastAddress;
    private int moves;
    private boolean wanted;
    private boolean lookupInFlight;

    private @Nullable Route lastAsked;

    /** Until then, a coordinator that has failed and was named again is in doubt, unless it answers. */
    private long doubtedUntil;

    /** These count the times that connections were closed here, so that the failures which follow are not news. */
    private int hangUps;

    private int joinHangUps;

    private int promptAnswersOwed;
    private long owedSince;

    Coordinator(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            String groupId,
            Consumer<KafkaException> onRefusal) {
        this.context = context;
        this.clock = context.clock();
        this.network = network;
        this.metadata = metadata;
        this.brokers = metadata.view().brokers();
        this.groupId = groupId;
        // Look-ups are paced even while the answers change, since two stale brokers may name each other.
        this.backoff = new FailoverBackoff(context, () -> 0);
        this.onRefusal = onRefusal;
    }

    String groupId() {
        return groupId;
    }

    /** How often another broker has become the coordinator. */
    int moves() {
        return moves;
    }

    FailoverBackoff newBackoff() {
        return new FailoverBackoff(context, this::moves);
    }

    boolean isKnown() {
        return route != null;
    }

    /** The connection for requests that are answered promptly. If there is none, a look-up starts and this is null. */
    @Nullable
    Route route() {
        // A coordinator that is cut off from the controller goes on answering for a group that has moved.
        if (route != null && brokers.wasDropped(route)) {
            metadata.refresh();
            rediscover();
        }
        wanted |= route == null;
        return route;
    }

    /** Sends to what {@link #route} gave, or to another lane of it, and looks for the coordinator again if that fails. */
    <R extends ApiMessage> void send(
            Route to,
            Api<R> api,
            int holdMs,
            IntFunction<? extends ApiMessage> body,
            Consumer<R> onResponse,
            Consumer<KafkaException> onFailure) {
        int hangUpsBefore = hangUps;
        int joinHangUpsBefore = joinHangUps;
        boolean prompt = to.lane() == Route.Lane.GROUP;
        if (prompt && promptAnswersOwed++ == 0) {
            owedSince = clock.now();
        }
        network.send(
                to,
                new Request<>(
                        api,
                        body,
                        holdMs,
                        response -> {
                            onOutcome(prompt, hangUpsBefore);
                            onResponse.accept(response.body());
                            // The handler calls rediscover if the answer is that of a broker which is not in charge.
                            if (hangUps == hangUpsBefore) {
                                doubtedUntil = 0;
                                backoff.reset();
                            }
                        },
                        failure -> {
                            onOutcome(prompt, hangUpsBefore);
                            boolean closedHere =
                                    hangUps != hangUpsBefore || (!prompt && joinHangUps != joinHangUpsBefore);
                            if (failure instanceof DisconnectException && !closedHere) {
                                brokers.failed(to);
                                rediscover();
                            }
                            onFailure.accept(failure);
                        }));
    }

    private void onOutcome(boolean prompt, int hangUpsBefore) {
        if (prompt && hangUps == hangUpsBefore) {
            promptAnswersOwed--;
            owedSince = clock.now();
        }
    }

    /** Reacts to the errors that every group request may get, and says whether this was one. The request is retried. */
    boolean handles(Errors error) {
        if (error == Errors.NOT_COORDINATOR
                || error == Errors.COORDINATOR_NOT_AVAILABLE
                || error == Errors.REQUEST_TIMED_OUT) {
            rediscover();
            return true;
        }
        return error == Errors.COORDINATOR_LOAD_IN_PROGRESS;
    }

    /** Closes the connection for joins, and so gives up a join or a sync that the coordinator is holding. */
    void closeJoinConnection() {
        if (route != null) {
            joinHangUps++;
            network.disconnect(route.on(Route.Lane.JOIN));
        }
    }

    /** Closes the connections to the coordinator, and forgets it. */
    void rediscover() {
        if (route != null) {
            closeJoinConnection();
            network.disconnect(route);
            route = null;
            hangUps++;
            promptAnswersOwed = 0;
            clock.again();
        }
    }

    /** The exception for an error that retrying alone will not cure, with the text that KafkaConsumer gives it. */
    KafkaException refusal(Errors error, @Nullable String detail) {
        return error == Errors.GROUP_AUTHORIZATION_FAILED
                ? GroupAuthorizationException.forGroupId(groupId)
                : error.exception(detail == null || detail.isEmpty() ? error.message() : detail);
    }

    /** Tells the application of a refusal. The log names the group, which the broker's text may not. */
    void raise(String subject, KafkaException refusal) {
        context.problems().raise(subject, "Group " + groupId + ": ", refusal);
    }

    void step() {
        if (lookupInFlight || !(route == null ? wanted : isInDoubt()) || !backoff.isDue()) {
            return;
        }
        // Brokers take turns, since one whose metadata is stale would name the wrong coordinator for ever.
        Route asked = brokers.nextAfter(lastAsked, lastAddress);
        lastAsked = asked;
        if (route != null && asked.address().equals(route.address())) {
            // The coordinator is not asked about itself. It may be the only broker, or else the next turn is another's.
            backoff.failOver();
            return;
        }
        lookupInFlight = true;
        wanted = false;
        network.send(
                asked,
                Api.FIND_COORDINATOR,
                version -> version < FIRST_BATCHED_VERSION
                        ? new FindCoordinatorRequestData().setKey(groupId)
                        : new FindCoordinatorRequestData().setCoordinatorKeys(List.of(groupId)),
                response -> {
                    brokers.recovered(asked);
                    if (response.coordinators().isEmpty()) {
                        onLookup(Errors.forCode(response.errorCode()), response.host(), response.port());
                    } else {
                        FindCoordinatorResponseData.Coordinator found =
                                response.coordinators().get(0);
                        onLookup(Errors.forCode(found.errorCode()), found.host(), found.port());
                    }
                },
                failure -> {
                    lookupInFlight = false;
                    backoff.failOver();
                    brokers.failed(asked);
                });
    }

    private boolean isInDoubt() {
        return clock.now() < doubtedUntil || (promptAnswersOwed > 0 && clock.reached(owedSince + OVERDUE_MS));
    }

    private void onLookup(Errors error, String host, int port) {
        lookupInFlight = false;
        if (error == Errors.NONE && port > 0) {
            context.problems().clear(SUBJECT);
            onNamed(new Route(host, port, Route.Lane.GROUP));
        } else if (error != Errors.NONE && !(error.exception() instanceof RetriableException)) {
            backoff.fail();
            KafkaException refusal = refusal(error, null);
            raise(SUBJECT, refusal);
            onRefusal.accept(refusal);
        } else {
            backoff.failOver();
            if (route == null && backoff.isLasting()) {
                context.problems().report(SUBJECT, "Group " + groupId + " has no coordinator: " + error);
            }
        }
    }

    private void onNamed(Route named) {
        if (!Objects.equals(lastAddress, named.address())) {
            rediscover();
            moves++;
            lastAddress = named.address();
            doubtedUntil = 0;
        } else if (route == null) {
            doubtedUntil = clock.now() + OVERDUE_MS;
        } else if (clock.now() >= doubtedUntil) {
            // The coordinator may only be slow, and frequent look-ups would then add to the cluster's load.
            backoff.holdFor(LOOKUP_INTERVAL_WHILE_OVERDUE_MS);
            return;
        }
        route = named;
        backoff.failOver();
    }
}
