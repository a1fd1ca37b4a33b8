package io.penstock.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.ApiMessage;

/** Collects requests, for a test to answer by hand. */
final class FakeNetwork implements Network {

    record Sent(Route route, Request<?> request, int version, ApiMessage message) {

        <M> M body(Class<M> type) {
            return type.cast(message);
        }
    }

    final List<Sent> pending = new ArrayList<>();
    final List<Route> disconnected = new ArrayList<>();

    @Override
    public <R extends ApiMessage> void send(Route route, Request<R> request) {
        int version = request.api().maxVersion();
        pending.add(new Sent(route, request, version, request.body().apply(version)));
    }

    @Override
    public void disconnect(Route route) {
        disconnected.add(route);
    }

    List<Sent> pending(Api<?> api) {
        return pending.stream()
                .filter(sent -> sent.request().api().type() == api.type())
                .toList();
    }

    Sent take(Api<?> api) {
        List<Sent> matching = pending(api);
        assertThat(matching).as("pending %s requests", api.type()).isNotEmpty();
        pending.removeIf(sent -> sent == matching.get(0));
        return matching.get(0);
    }
}
