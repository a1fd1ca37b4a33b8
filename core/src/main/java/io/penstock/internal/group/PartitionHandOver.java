package io.penstock.internal.group;

import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionListener;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.StepContext;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Gives partitions up, and waits until the caller has let go of them. Owned by the engine thread. */
final class PartitionHandOver {

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final PartitionListener listener;
    private final Committer committer;
    private final Set<Object> underWay = new HashSet<>();

    PartitionHandOver(
            StepContext context, SubscriptionState subscriptions, PartitionListener listener, Committer committer) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.listener = listener;
        this.committer = committer;
    }

    boolean isBusy() {
        return !underWay.isEmpty();
    }

    /** Starts to revoke the owned partitions that meet the condition, and says whether there were any. */
    boolean revoke(Predicate<OwnedPartition> which) {
        List<OwnedPartition> states =
                subscriptions.owned().stream().filter(which).toList();
        if (states.isEmpty()) {
            return false;
        }
        states.forEach(OwnedPartition::markRevoking);
        Set<TopicPartition> partitions =
                states.stream().map(OwnedPartition::partition).collect(Collectors.toSet());
        Object ticket = begin();
        // A commit that the caller made without waiting for it must not arrive after the next owner's.
        listener.onRevoking(partitions)
                .whenCompleteAsync(
                        (ignored, error) -> committer.flushed().thenRun(() -> {
                            states.forEach(subscriptions::release);
                            underWay.remove(ticket);
                        }),
                        context.mailbox());
        return true;
    }

    void loseAll() {
        Set<TopicPartition> partitions = subscriptions.assignment();
        if (!partitions.isEmpty()) {
            subscriptions.releaseAllBut(Set.of());
            Object ticket = begin();
            listener.onLost(partitions)
                    .whenCompleteAsync((ignored, error) -> underWay.remove(ticket), context.mailbox());
        }
    }

    /** The caller has unsubscribed or is closing, and will answer no more callbacks. */
    void abandon() {
        underWay.clear();
    }

    private Object begin() {
        Object ticket = new Object();
        underWay.add(ticket);
        return ticket;
    }
}
