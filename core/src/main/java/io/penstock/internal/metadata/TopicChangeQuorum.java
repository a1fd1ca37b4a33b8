package io.penstock.internal.metadata;

import io.penstock.internal.wire.Route;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.common.Uuid;

/**
 * Decides whether a known topic has been deleted or replaced. Ids have no order, so an answer from a broker that lags
 * looks just like news, and believing it would start the topic's partitions from their beginning. A change therefore needs
 * two brokers, and more than deny it. Owned by the engine thread.
 */
final class TopicChangeQuorum {

    private final Brokers brokers;

    /** The id of each topic that has been seen, which is empty while the topic is gone. */
    private final Map<String, Optional<Uuid>> believed = new HashMap<>();

    private final Map<String, Map<Route, Optional<Uuid>>> disputes = new HashMap<>();

    TopicChangeQuorum(Brokers brokers) {
        this.brokers = brokers;
    }

    /** Counts a broker's word that the topic has this id, or is absent, and says whether to act on it. */
    boolean accept(String name, Optional<Uuid> claim, Route from) {
        Optional<Uuid> current = believed.getOrDefault(name, claim);
        if (!brokers.areSeveral() || (claim.equals(current) && !isDisputed(name))) {
            settle(name, claim);
            return true;
        }
        Map<Route, Optional<Uuid>> votes = disputes.computeIfAbsent(name, key -> new HashMap<>());
        votes.put(from, claim);
        votes.keySet().removeIf(route -> !brokers.isListed(route));
        int inFavour = Collections.frequency(votes.values(), claim);
        boolean carried = inFavour >= 2 && inFavour > votes.size() - inFavour;
        if (carried) {
            settle(name, claim);
        }
        return carried || claim.equals(current);
    }

    private void settle(String name, Optional<Uuid> claim) {
        disputes.remove(name);
        // A topic that has never been seen has no position to protect, so one broker may announce it.
        if (claim.isPresent() || believed.containsKey(name)) {
            believed.put(name, claim);
        }
    }

    boolean isDisputed(String name) {
        return disputes.containsKey(name);
    }

    boolean hasDisputes() {
        return !disputes.isEmpty();
    }

    void keepOnly(Predicate<String> names) {
        believed.keySet().removeIf(names.negate());
        disputes.keySet().removeIf(names.negate());
    }
}
