package io.penstock.internal.group;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.metadata.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.jspecify.annotations.Nullable;

/** The topics of all members, which the leader of a classic group must watch. Owned by the engine thread. */
final class GroupTopics {

    private final MetadataUpdater metadata;
    private Set<String> names = Set.of();
    private @Nullable Map<String, Integer> assignedCounts;
    private int metadataTicket;
    private int seenVersion;

    GroupTopics(MetadataUpdater metadata) {
        this.metadata = metadata;
    }

    void lead(JoinGroupResponseData join) {
        watch(Assignors.subscriptions(join).values().stream()
                .flatMap(subscription -> subscription.topics().stream())
                .collect(Collectors.toSet()));
        metadataTicket = metadata.refreshNow();
    }

    void stopLeading() {
        watch(Set.of());
    }

    private void watch(Set<String> topics) {
        names = topics;
        assignedCounts = null;
        metadata.want(this, topics);
    }

    boolean isFresh() {
        return metadata.isRefreshed(metadataTicket);
    }

    /** The cluster to assign from. Later changes are measured against it. */
    Cluster snapshot() {
        assignedCounts = counts();
        seenVersion = metadata.view().version();
        return metadata.view().toCluster();
    }

    boolean changedSinceSnapshot() {
        if (assignedCounts == null || seenVersion == metadata.view().version()) {
            return false;
        }
        seenVersion = metadata.view().version();
        return !assignedCounts.equals(counts());
    }

    private Map<String, Integer> counts() {
        Map<String, Integer> counts = new HashMap<>();
        for (String name : names) {
            Topic topic = metadata.view().topic(name);
            counts.put(name, topic == null ? 0 : topic.partitions().size());
        }
        return counts;
    }
}
