package io.penstock.actuate;

import io.penstock.autoconfigure.internal.container.ManagedListener;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.internal.dispatch.ListenerStatus.ErrorSummary;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import io.penstock.internal.support.PenstockThreads;
import java.security.Principal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** {@code /actuator/penstock}: what each listener is doing, and the operations that get one going again. */
@WebEndpoint(id = "penstock")
final class PenstockEndpoint {

    static final String ACCESS = "management.endpoint.penstock.access";

    private static final Logger LOG = LoggerFactory.getLogger(PenstockEndpoint.class);
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final int MAX_LOGGED_CHARS = 500;

    private final ManagedListeners listeners;
    private final boolean writable;

    PenstockEndpoint(ManagedListeners listeners, boolean writable) {
        this.listeners = listeners;
        this.writable = writable;
    }

    @ReadOperation
    public Map<String, Object> listeners() {
        Map<String, Object> reports = new LinkedHashMap<>();
        listeners.listeners().forEach(listener -> reports.put(listener.id(), ListenerReport.full(listener)));
        return Map.of("listeners", reports);
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, ?>> listener(@Selector String id) {
        try {
            return new WebEndpointResponse<>(ListenerReport.full(find(id)));
        } catch (NoSuchElementException e) {
            return refusal(e);
        }
    }

    /** The fields arrive as text, so that a bad one is refused with a message that names it. */
    @WriteOperation
    public WebEndpointResponse<Map<String, ?>> operate(
            SecurityContext security,
            @Selector(match = Selector.Match.ALL_REMAINING) String[] listenerAndOperation,
            WholeRequestAdvisor.Fields fields) {
        if (listenerAndOperation.length != 2) {
            return error(404, "Name a listener and an operation, as in /penstock/orders/pause");
        }
        String id = listenerAndOperation[0];
        EndpointOperation request =
                new EndpointOperation(listenerAndOperation[1], fields.byName(), fields.sentAsNull());
        Principal user = security.getPrincipal();
        String what = OneLine.of("Listener " + id + ": " + request, MAX_LOGGED_CHARS)
                + (user == null ? "" : " by " + OneLine.of(user.getName(), MAX_LOGGED_CHARS));
        if (!writable) {
            LOG.warn("{} was refused, because writes are off", what);
            return error(403, "Writes are off. Switch them on with " + ACCESS + "=unrestricted");
        }
        LOG.warn("{} was requested", what);
        CompletableFuture<WebEndpointResponse<Map<String, ?>>> answer = CompletableFuture.completedFuture(id)
                .thenCompose(named -> request.applyTo(find(named).runtime()))
                .handle((result, failure) -> {
                    WebEndpointResponse<Map<String, ?>> response =
                            failure == null ? new WebEndpointResponse<>(result) : refusal(Causes.unwrap(failure));
                    LOG.warn("{} {}: {}", what, failure == null ? "is done" : "failed", OneLine.of(response.getBody()));
                    return response;
                });
        // A copy, so that the outcome is still logged after the caller has had this answer.
        return PenstockThreads.forCaller()
                .completeAfter(
                        PATIENCE,
                        answer.copy(),
                        new WebEndpointResponse<>(
                                Map.of("pending", "Still under way; the log will say how it ends"), 202))
                .join();
    }

    private ManagedListener find(String id) {
        if (listeners.find(id).isEmpty()) {
            throw new NoSuchElementException("No listener has the id '" + id + "'. The ids are "
                    + listeners.listeners().stream().map(ManagedListener::id).toList());
        }
        return listeners.container(id);
    }

    private static WebEndpointResponse<Map<String, ?>> refusal(Throwable failure) {
        ErrorSummary summary = ErrorSummary.of(failure);
        if (failure instanceof NoSuchElementException) {
            return error(404, summary.message());
        }
        if (failure instanceof IllegalArgumentException) {
            return error(400, summary.message());
        }
        return failure instanceof IllegalStateException
                ? error(409, summary.message())
                : error(500, summary.toString());
    }

    private static WebEndpointResponse<Map<String, ?>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
