package io.penstock.internal.metadata;

import io.penstock.internal.support.LoopClock;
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
 * The cluster's brokers, and the choice of one to ask when any will do. A few of them take turns, because a broker that
 * has lost touch with the controller goes on answering with what it knew. When every known broker has failed, the choice
 * falls on the bootstrap servers again. Owned by the engine thread.
 */
public final class Brokers {

    /** So many take turns: enough to outvote one, without a connection to every broker of a large cluster. */
    private static final int PANEL_SIZE = 3;

    /** A broker that has failed misses its turns for this long, since asking it may cost a whole timeout. */
    private static final long AVOID_FAILED_MS = 30_000;

    private final LoopClock clock;
    private final List<Node> bootstrap;
    private final boolean mayRebootstrap;
    private final Map<Route, Long> failedAt = new HashMap<>();
    private final Set<Route> dropped = new HashSet<>();

    /** The brokers of the last metadata, shuffled once. One that fails goes to the end. */
    private final List<Route> listed = new ArrayList<>();

    private Map<Integer, Node> known = new HashMap<>();
    private @Nullable Route chosen;

    public Brokers(AbstractConfig config, LoopClock clock) {
        this.clock = clock;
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

    /** Whether the cluster lists more than one broker, so that an answer can be checked with another. */
    boolean areSeveral() {
        return listed.size() > 1;
    }

    /** False for a bootstrap address that is only another name for some broker. */
    boolean isListed(Route route) {
        return listed.contains(route);
    }

    /** Whether the cluster once listed this broker and does not now. It may well go on answering. */
    public boolean wasDropped(Route route) {
        return !dropped.isEmpty() && dropped.contains(route.on(Route.Lane.CONTROL));
    }

    void replace(Map<Integer, Node> nodes) {
        known = nodes;
        List<Route> routes = routes(nodes.values());
        dropped.addAll(listed);
        routes.forEach(dropped::remove);
        listed.retainAll(routes);
        routes.removeAll(listed);
        listed.addAll(routes);
        failedAt.values().removeIf(at -> clock.now() - at >= AVOID_FAILED_MS);
        if (listed.stream().allMatch(this::hasFailed)) {
            failedAt.clear();
        }
        if (chosen != null && !isListed(chosen)) {
            chosen = null;
        }
    }

    public Route any() {
        if (chosen == null) {
            List<Route> candidates = new ArrayList<>(listed);
            if (mayRebootstrap || candidates.isEmpty()) {
                candidates.addAll(routes(bootstrap));
            }
            // Not by the time of failure, or a long list of slow failures would never reach the bootstrap servers.
            if (failedAt.keySet().containsAll(candidates)) {
                failedAt.clear();
            }
            candidates.removeAll(failedAt.keySet());
            chosen = candidates.get(0);
        }
        return chosen;
    }

    /** As {@link #any}, but a listed broker other than this one if there is such, even one that has failed lately. */
    Route anyBut(@Nullable Route asked) {
        Route usual = any();
        return isListed(usual) && !usual.equals(asked)
                ? usual
                : listed.stream()
                        .filter(route -> !route.equals(asked))
                        .findFirst()
                        .orElse(usual);
    }

    /**
     * For a question that goes from broker to broker, and is best not put to the one at the avoided address. If all the
     * others have failed lately they may be back or may be gone for good, so they then take turns with {@link #any}.
     */
    public Route nextAfter(@Nullable Route asked, @Nullable String avoided) {
        List<Route> others = panelAfter(asked).stream()
                .filter(route -> !route.address().equals(avoided))
                .toList();
        return others.stream()
                .filter(route -> !hasFailed(route))
                .findFirst()
                .orElseGet(() -> others.isEmpty() || (asked != null && others.contains(asked)) ? any() : others.get(0));
    }

    /** This broker has answered, so an earlier failure no longer counts against it. */
    public void recovered(Route route) {
        failedAt.remove(route);
    }

    /** Those whose turn comes after this one's, in that order. This one, if it is among them, is the last. */
    List<Route> panelAfter(@Nullable Route asked) {
        List<Route> panel = new ArrayList<>(listed.subList(0, Math.min(PANEL_SIZE, listed.size())));
        Collections.rotate(panel, -(panel.indexOf(asked) + 1));
        return panel;
    }

    /** This broker has answered, so {@link #any} goes on to the next. */
    void passTurn(Route answered) {
        failedAt.remove(answered);
        chosen = panelAfter(answered).stream()
                .filter(route -> !hasFailed(route))
                .findFirst()
                .orElse(null);
    }

    /** Makes {@link #any} name this broker next. */
    void choose(Route route) {
        chosen = route;
    }

    /** Notes that this broker has failed, so that {@link #any} prefers the others. */
    public void failed(Route route) {
        Route control = route.on(Route.Lane.CONTROL);
        failedAt.put(control, clock.now());
        if (listed.remove(control)) {
            listed.add(control);
        }
        if (control.equals(chosen)) {
            chosen = null;
        }
    }

    private boolean hasFailed(Route route) {
        return failedAt.containsKey(route);
    }

    /** Forgets the known brokers, if the settings allow it, and returns the connections to close. */
    List<Route> rebootstrap() {
        if (!mayRebootstrap) {
            return List.of();
        }
        List<Route> stale = routes(known.values());
        stale.addAll(routes(bootstrap));
        listed.clear();
        replace(new HashMap<>());
        return stale;
    }

    private static List<Route> routes(Collection<Node> nodes) {
        List<Route> routes = new ArrayList<>(nodes.stream()
                .map(node -> Route.to(node, Route.Lane.CONTROL))
                .distinct()
                .toList());
        Collections.shuffle(routes);
        return routes;
    }
}
