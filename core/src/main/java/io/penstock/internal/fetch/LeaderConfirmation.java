package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.Leader;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.StepContext;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Has other brokers confirm a leader before a position is given up on its word. A leader that was replaced without
 * knowing it calls every offset that its successor has written out of range. Owned by the engine thread.
 */
final class LeaderConfirmation {

    /**
     * A wait for confirmation is reported as a problem only after this long, because a few metadata requests are
     * normal.
     */
    private static final long REPORT_AFTER_MS = 5_000;

    private record Doubt(long offset, int leaderEpoch, int ticket, long since) {}

    private final StepContext context;
    private final MetadataUpdater metadata;
    private final Map<PartitionFeed, Doubt> doubts = new WeakHashMap<>();

    LeaderConfirmation(StepContext context, MetadataUpdater metadata) {
        this.context = context;
        this.metadata = metadata;
    }

    /**
     * Whether two brokers, asked since this was first called for the offset, know no leader newer than that of this epoch.
     * If not, this asks for the metadata that can confirm it.
     */
    boolean confirmsLeader(OwnedPartition state, long offset, int leaderEpoch) {
        Leader leader = metadata.view().leader(state.partition());
        if (leader == null || leader.epoch() != leaderEpoch) {
            return false;
        }
        PartitionFeed feed = requireNonNull(state.feed());
        long now = context.clock().now();
        Doubt doubt = doubts.get(feed);
        if (doubt == null || doubt.offset() != offset || doubt.leaderEpoch() != leaderEpoch) {
            doubt = new Doubt(offset, leaderEpoch, metadata.nextTicket(), now);
            doubts.put(feed, doubt);
        }
        if (metadata.isConfirmed(doubt.ticket())
                && !metadata.view().isDisputed(state.partition().topic())) {
            return true;
        }
        if (now - doubt.since() >= REPORT_AFTER_MS) {
            context.problems()
                    .report(
                            state.subject(),
                            "Broker " + leader.id() + " does not have offset " + offset + " of " + state.partition()
                                    + ", and no other broker has confirmed that it is still the leader");
        }
        return false;
    }
}
