package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.ClusterView;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.StepContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;

/** Applies {@code auto.offset.reset}. Owned by the engine thread. */
public final class ResetPolicy {

    private static final String BY_DURATION = "by_duration:";

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final ClusterView view;
    private final LeaderConfirmation confirmation;
    private final String policy;

    public ResetPolicy(StepContext context, SubscriptionState subscriptions, MetadataUpdater metadata) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.view = metadata.view();
        this.confirmation = new LeaderConfirmation(context, metadata);
        this.policy = context.config()
                .getString(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG)
                .toLowerCase(Locale.ROOT);
    }

    boolean forbidsResets() {
        return policy.equals("none");
    }

    /** Applies the reset policy to partitions for which the group has committed no offset. */
    void noOffset(List<OwnedPartition> states) {
        List<OwnedPartition> refused = new ArrayList<>();
        for (OwnedPartition state : states) {
            if (forbidsResets()) {
                refused.add(state);
                state.backoff().fail();
            } else {
                // "Latest" means since this listener began, and all of a newer partition was written since.
                boolean whole = context.dispatching() && policy.equals("latest") && view.isNew(state.partition());
                reset(state, whole ? SubscriptionState.EARLIEST : timestamp(), -1);
            }
        }
        if (!refused.isEmpty()) {
            context.problems()
                    .raise(
                            refused.get(0).subject(),
                            new NoOffsetForPartitionException(refused.stream()
                                    .map(OwnedPartition::partition)
                                    .toList()));
        }
    }

    /** Whether the leader of this epoch may be believed that the position is not in its log. If not, ask again later. */
    boolean mayGiveUp(OwnedPartition state, Position position, int leaderEpoch) {
        return confirmation.confirmsLeader(state, position.offset(), leaderEpoch);
    }

    /** The leader of this epoch does not have this position. What was fetched before it is read first. */
    void outOfRange(OwnedPartition state, Position position, int leaderEpoch) {
        PartitionFeed feed = requireNonNull(state.feed());
        if (!feed.isDrainedAt(position) || !mayGiveUp(state, position, leaderEpoch)) {
            return;
        }
        if (forbidsResets()) {
            context.problems()
                    .raise(
                            state.subject(),
                            new OffsetOutOfRangeException(
                                    "Offset " + position.offset() + " is not in " + state.partition()
                                            + ", and auto.offset.reset is none",
                                    Map.of(state.partition(), position.offset())));
        } else {
            reset(state, timestamp(), position.offset());
        }
    }

    private void reset(OwnedPartition state, long timestamp, long abandoned) {
        subscriptions.reset(state, new OwnedPartition.Reset(timestamp, PartitionFeed.Origin.RESET, abandoned));
    }

    private long timestamp() {
        if (policy.startsWith(BY_DURATION)) {
            return Math.max(
                    0,
                    System.currentTimeMillis()
                            - Duration.parse(policy.substring(BY_DURATION.length()))
                                    .toMillis());
        }
        return policy.equals("earliest") ? SubscriptionState.EARLIEST : SubscriptionState.LATEST;
    }
}
