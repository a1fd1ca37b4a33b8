package io.penstock.internal.group;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Route;
import java.util.List;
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

/** Finds the group's coordinator, and finds it again when it moves. Owned by the engine thread. */
final class Coordinator {

    private static final String SUBJECT = "coordinator";
    private static final int FIRST_BATCHED_VERSION = 4;

    private final StepContext context;
    private final Network network;
    private final MetadataUpdater metadata;
    private final String groupId;
    private final Backoff backoff;
    private final Consumer<KafkaException> onRefusal;
    private @Nullable Route route;
    private boolean wanted;
    private boolean inFlight;

    Coordinator(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            String groupId,
            Consumer<KafkaException> onRefusal) {
        this.context = context;
        this.network = network;
        this.metadata = metadata;
        this.groupId = groupId;
        this.backoff = context.newBackoff();
        this.onRefusal = onRefusal;
    }

    String groupId() {
        return groupId;
    }

    @Nullable
    Route known() {
        return route;
    }

    /** Null while it is being looked for. */
    @Nullable
    Route route() {
        // A coordinator that is cut off from the controller goes on answering for a group that has moved.
        if (route != null && metadata.view().brokers().wasDropped(route)) {
            metadata.refresh();
            rediscover();
        }
        wanted |= route == null;
        return route;
    }

    /** Sends to a route that {@link #route} gave, and looks for the coordinator again if that fails. */
    <R extends ApiMessage> void send(
            Route to,
            Api<R> api,
            int holdMs,
            IntFunction<? extends ApiMessage> body,
            Consumer<R> onResponse,
            Consumer<KafkaException> onFailure) {
        network.send(to, new Request<>(api, body, holdMs, response -> onResponse.accept(response.body()), failure -> {
            if (to == route && failure instanceof DisconnectException) {
                metadata.view().brokers().failed(to);
                rediscover();
            }
            onFailure.accept(failure);
        }));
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

    /** Hangs up on a request that the coordinator is keeping, so that the next need not wait for it. */
    void interrupt() {
        if (route != null) {
            network.disconnect(route);
            // A new object, so that the failures of the old connection are not held against the coordinator.
            route = route.on(route.lane());
        }
    }

    void rediscover() {
        if (route != null) {
            network.disconnect(route);
            route = null;
        }
    }

    /** The exception for an error that retrying alone will not cure. */
    KafkaException refusal(Errors error, @Nullable String detail) {
        return error == Errors.GROUP_AUTHORIZATION_FAILED
                ? GroupAuthorizationException.forGroupId(groupId)
                : error.exception(
                        "Group " + groupId + ": " + (detail == null || detail.isEmpty() ? error.message() : detail));
    }

    void step() {
        if (!wanted || route != null || inFlight || !backoff.isDue()) {
            return;
        }
        inFlight = true;
        wanted = false;
        Route asked = metadata.view().brokers().any();
        network.send(
                asked,
                Api.FIND_COORDINATOR,
                version -> version < FIRST_BATCHED_VERSION
                        ? new FindCoordinatorRequestData().setKey(groupId)
                        : new FindCoordinatorRequestData().setCoordinatorKeys(List.of(groupId)),
                response -> {
                    if (response.coordinators().isEmpty()) {
                        accept(Errors.forCode(response.errorCode()), response.host(), response.port());
                    } else {
                        FindCoordinatorResponseData.Coordinator found =
                                response.coordinators().get(0);
                        accept(Errors.forCode(found.errorCode()), found.host(), found.port());
                    }
                },
                failure -> {
                    inFlight = false;
                    backoff.fail();
                    metadata.view().brokers().failed(asked);
                });
    }

    private void accept(Errors error, String host, int port) {
        inFlight = false;
        if (error == Errors.NONE && port > 0) {
            route = new Route(host, port, Route.Lane.GROUP);
            context.problems().clear(SUBJECT);
            // Should this one prove wrong at once, the next look waits a little.
            backoff.reset();
        } else if (error != Errors.NONE && !(error.exception() instanceof RetriableException)) {
            KafkaException refusal = refusal(error, null);
            context.problems().raise(SUBJECT, refusal);
            onRefusal.accept(refusal);
        } else if (backoff.isAtItsLongest()) {
            context.problems().report(SUBJECT, "Group " + groupId + " has no coordinator: " + error);
        }
        backoff.fail();
    }
}
