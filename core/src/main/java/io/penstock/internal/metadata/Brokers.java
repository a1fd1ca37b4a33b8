package io.penstock.internal.metadata;

import io.penstock.internal.wire.Addresses;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.message.MetadataResponseData;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's brokers, and the choice of one to ask when any will do. When every known broker has failed, the choice
 * falls on the bootstrap servers again. Owned by the engine thread.
 */
public final class Brokers {

    private final List<Node> bootstrap;
    private final boolean mayRebootstrap;
    private final Set<Route> failed = new HashSet<>();
    private Map<Integer, Node> known = new HashMap<>();
    private @Nullable Route chosen;

    public Brokers(AbstractConfig config) {
        this.bootstrap = Addresses.bootstrapServers(config);
        this.mayRebootstrap = config.getString(CommonClientConfigs.METADATA_RECOVERY_STRATEGY_CONFIG)
                .equalsIgnoreCase("rebootstrap");
    }

    static Map<Integer, Node> listedIn(MetadataResponseData response) {
        Map<Integer, Node> nodes = new HashMap<>();
        response.brokers()
                .forEach(broker -> nodes.put(
                        broker.nodeId(), new Node(broker.nodeId(), broker.host(), broker.port(), broker.rack())));
        return nodes;
    }

    public @Nullable Node byId(int id) {
        return known.get(id);
    }

    Map<Integer, Node> all() {
        return known;
    }

    public void add(Node node) {
        known.put(node.id(), node);
    }

    void replace(Map<Integer, Node> nodes) {
        known = nodes;
        failed.clear();
        if (chosen != null && !routes(nodes.values()).contains(chosen)) {
            chosen = null;
        }
    }

    public Route any() {
        if (chosen == null) {
            List<Route> candidates = routes(known.values());
            if (mayRebootstrap || candidates.isEmpty()) {
                candidates.addAll(routes(bootstrap));
            }
            if (failed.containsAll(candidates)) {
                failed.clear();
            }
            candidates.removeAll(failed);
            chosen = candidates.get(0);
        }
        return chosen;
    }

    /** Makes {@link #any} look elsewhere. */
    public void failed(Route route) {
        Route control = route.on(Route.Lane.CONTROL);
        failed.add(control);
        if (control.equals(chosen)) {
            chosen = null;
        }
    }

    /** Forgets the known brokers, if the settings allow it, and returns the connections to close. */
    List<Route> rebootstrap() {
        if (!mayRebootstrap) {
            return List.of();
        }
        List<Route> stale = routes(known.values());
        stale.addAll(routes(bootstrap));
        chosen = null;
        replace(new HashMap<>());
        return stale;
    }

    private static List<Route> routes(Collection<Node> nodes) {
        List<Route> routes = new ArrayList<>();
        nodes.forEach(node -> routes.add(Route.to(node, Route.Lane.CONTROL)));
        Collections.shuffle(routes);
        return routes;
    }
}
