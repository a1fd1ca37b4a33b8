package io.penstock.internal.group;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.metadata.Topic;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds partitions of the subscription that the group has given to no member. It asks for one rebalance to give them an
 * owner, and reports them as standstills for as long as they have none.
 *
 * <p>A classic coordinator hands a returning static member its old assignment, with no rebalance. That leaves out what
 * the member was giving up when it went, a topic that it has added, and partitions that were created while it was the
 * absent leader. So every such member looks at the group once. A listener also looks from time to time, whatever the
 * protocol, since another member's assignor may leave partitions out. Owned by the engine thread.
 */
final class UnownedPartitionWatch {

    /** The mean time between one member's looks is at least this many heartbeat intervals. */
    private static final int LEAST_INTERVALS_PER_LOOK = 10;

    /** The wait is long because the broker may write each refusal to its security log. */
    private static final long WAIT_AFTER_REFUSAL_MS = 600_000;

    private final StepContext context;
    private final LoopClock clock;
    private final Coordinator coordinator;
    private final MetadataUpdater metadata;
    private final SubscriptionState subscriptions;
    private final OwnerLookup lookup;

    /** The partitions that had no owner at the last look, each with the time of the first look that found it so. */
    private final Map<TopicPartition, Long> unownedSince = new HashMap<>();

    private final Set<TopicPartition> rebalancedFor = new HashSet<>();
    private @Nullable MemberIdentity generation;
    private long generationSince;
    private boolean mayHaveSkippedRebalance;
    private int members;
    private int metadataTicket;
    private long lookAt = LoopClock.NEVER;
    private boolean inFlight;

    UnownedPartitionWatch(
            StepContext context, Coordinator coordinator, MetadataUpdater metadata, SubscriptionState subscriptions) {
        this.context = context;
        this.clock = context.clock();
        this.coordinator = coordinator;
        this.metadata = metadata;
        this.subscriptions = subscriptions;
        this.lookup = new OwnerLookup(coordinator);
    }

    void step(Membership member) {
        if (member.protocolState() == MemberState.OUTSIDE) {
            if (generation != null) {
                generation = null;
                forgetUnowned();
            }
            return;
        }
        if (!member.isSettled()) {
            return;
        }
        if (!member.identity().equals(generation)) {
            onNewGeneration(member);
        }
        if (!inFlight && clock.reached(lookAt) && metadata.isRefreshed(metadataTicket)) {
            look(member);
        }
    }

    private void onNewGeneration(Membership member) {
        MemberIdentity identity = member.identity();
        if (generation == null) {
            mayHaveSkippedRebalance = identity.instanceId() != null && !identity.byEpoch();
            lookAt = mayHaveSkippedRebalance ? clock.now() : nextRoutineLook(member);
        } else if (!unownedSince.isEmpty()) {
            lookAt = clock.now();
        }
        generation = identity;
        generationSince = clock.now();
    }

    private void look(Membership member) {
        if (partitionsOfOthers().isEmpty()) {
            mayHaveSkippedRebalance = false;
            forgetUnowned();
            lookAgainAt(nextRoutineLook(member));
            return;
        }
        Route route = coordinator.route();
        if (route != null) {
            MemberIdentity askedAs = member.identity();
            inFlight = true;
            lookup.describe(route, askedAs.byEpoch(), result -> {
                inFlight = false;
                // An answer that a rebalance has overtaken is dropped, and the look is repeated after that rebalance.
                if (member.isSettled() && askedAs.equals(member.identity())) {
                    onResult(member, result);
                }
            });
        }
    }

    private void onResult(Membership member, OwnerLookup.Result result) {
        if (result instanceof OwnerLookup.Owners owners) {
            mayHaveSkippedRebalance = false;
            members = owners.members();
            onOwners(member, owners);
        } else if (result == OwnerLookup.NoAnswer.NOT_NOW) {
            lookAgainAt(clock.now() + (long) LEAST_INTERVALS_PER_LOOK * member.heartbeatIntervalMs());
        } else {
            if (mayHaveSkippedRebalance) {
                member.requestRebalance("a static member cannot tell whether every partition has an owner");
            }
            mayHaveSkippedRebalance = false;
            forgetUnowned();
            lookAgainAt(Math.max(nextRoutineLook(member), clock.now() + WAIT_AFTER_REFUSAL_MS));
        }
    }

    private void onOwners(Membership member, OwnerLookup.Owners owners) {
        Set<TopicPartition> unowned = partitionsOfOthers();
        unowned.removeAll(owners.assigned());
        if (clock.now() - generationSince <= member.longestRebalanceMs()) {
            unowned.removeAll(owners.claimed());
        }
        unownedSince.keySet().retainAll(unowned);
        rebalancedFor.retainAll(unowned);
        // Only what two looks agree on counts, with fresh metadata between them: a topic may just have come or gone.
        report();
        if (rebalancedFor.addAll(unownedSince.keySet())) {
            member.requestRebalance("some partitions have no owner");
        }
        if (unowned.size() == unownedSince.size()) {
            lookAgainAt(nextRoutineLook(member));
        } else {
            unowned.forEach(partition -> unownedSince.putIfAbsent(partition, clock.now()));
            metadataTicket = metadata.refreshNow();
            lookAgainAt(clock.now() + member.heartbeatIntervalMs());
        }
    }

    private void forgetUnowned() {
        unownedSince.clear();
        rebalancedFor.clear();
        report();
    }

    private void report() {
        if (context.dispatching()) {
            String cause = "group " + coordinator.groupId() + " has given it to no member. Check the group's assignor, "
                    + "and that every member may describe the topic";
            List<Standstills.Entry> entries = unownedSince.entrySet().stream()
                    .map(entry -> new Standstills.Entry(
                            entry.getKey().topic(), entry.getKey().partition(), entry.getValue(), cause))
                    .toList();
            context.standstills().replace(this, entries);
        }
    }

    /** The partitions of this member's subscription that it does not own itself. */
    private Set<TopicPartition> partitionsOfOthers() {
        Set<TopicPartition> partitions = new HashSet<>();
        for (String name : subscriptions.topics()) {
            Topic topic = metadata.view().topic(name);
            if (topic != null) {
                topic.partitions().keySet().forEach(number -> partitions.add(new TopicPartition(name, number)));
            }
        }
        partitions.removeAll(subscriptions.assignment());
        return partitions;
    }

    /**
     * An answer describes every member, so the members of a large group look more rarely. Together they ask about once
     * in two heartbeat intervals. Until the first answer, this member's share of the partitions tells the group's size.
     */
    private long nextRoutineLook(Membership member) {
        if (!context.dispatching()) {
            return LoopClock.NEVER;
        }
        int size = members > 0
                ? members
                : 1
                        + partitionsOfOthers().size()
                                / Math.max(1, subscriptions.owned().size());
        long meanIntervals = Math.max(LEAST_INTERVALS_PER_LOOK, 2L * size);
        double intervals = ThreadLocalRandom.current().nextDouble(1, 2.0 * meanIntervals - 1);
        return clock.now() + (long) (intervals * member.heartbeatIntervalMs());
    }

    private void lookAgainAt(long time) {
        lookAt = time;
        clock.wakeAt(time);
    }
}
