package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Subscription;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The subscription, and the changes of assignment that follow from it. As in KafkaConsumer, the group changes the
 * assignment only inside a poll. Owned by the caller's thread.
 */
final class ConsumerSubscription {

    private static final Comparator<TopicPartition> BY_NAME =
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

    private final Engine engine;
    private final EngineInbox inbox;
    private final AssignedPartitions assignment;
    private final ConsumerCommits commits;
    private final CallMetrics metrics;

    private Subscription subscription = Subscription.NONE;
    private @Nullable ConsumerRebalanceListener listener;
    private @Nullable ConsumerGroupMetadata lastMember;
    private boolean inCallback;
    private final Set<TopicPartition> newlyAssigned = new HashSet<>();

    /**
     * The partitions assigned by hand that the engine has been told of. It is told late, because it looks up positions at
     * once, and the application may be about to seek.
     */
    private Set<TopicPartition> sentByHand = Set.of();

    ConsumerSubscription(
            Engine engine,
            EngineInbox inbox,
            AssignedPartitions assignment,
            ConsumerCommits commits,
            CallMetrics metrics) {
        this.engine = engine;
        this.inbox = inbox;
        this.assignment = assignment;
        this.commits = commits;
        this.metrics = metrics;
    }

    boolean isActive() {
        return !(subscription instanceof Subscription.None);
    }

    Set<String> topics() {
        boolean known = subscription instanceof Subscription.Topics || subscription instanceof Subscription.Matching;
        return known ? engine.status().topics() : Set.of();
    }

    void subscribe(Subscription next, @Nullable ConsumerRebalanceListener nextListener) {
        if (next instanceof Subscription.None) {
            unsubscribe();
            return;
        }
        if (isActive() && next.getClass() != subscription.getClass()) {
            throw new IllegalStateException("Subscription to topics, partitions and pattern are mutually exclusive");
        }
        if (next instanceof Subscription.Manual manual) {
            assignByHand(manual.partitions());
        } else {
            WakeableWait.join(engine.subscribe(next));
            assignment.readers().forEach(reader -> reader.setSubscribed(covers(next, reader.partition())));
        }
        if (!next.equals(subscription)) {
            inbox.dropErrors(error -> true);
        }
        subscription = next;
        listener = nextListener;
    }

    private static boolean covers(Subscription subscription, TopicPartition partition) {
        return !(subscription instanceof Subscription.Topics topics)
                || topics.names().contains(partition.topic());
    }

    private void assignByHand(Set<TopicPartition> partitions) {
        commits.autoCommitIfDue();
        if (!partitions.containsAll(sentByHand)) {
            sendByHand(sentByHand.stream().filter(partitions::contains).collect(Collectors.toSet()));
        }
        Set<TopicPartition> dropped = assignment.partitions();
        dropped.removeAll(partitions);
        assignment.remove(dropped);
        assignment.add(partitions);
    }

    private void sendByHand(Set<TopicPartition> partitions) {
        WakeableWait.join(engine.subscribe(Subscription.manual(partitions)));
        sentByHand = partitions;
        inbox.dropEvents();
    }

    /** Tells the engine of the assignments and seeks that have waited until a position is needed. */
    void flush() {
        if (subscription instanceof Subscription.Manual manual
                && manual.partitions().size() != sentByHand.size()) {
            sendByHand(manual.partitions());
        }
        assignment.sendSeeks();
        if (!newlyAssigned.isEmpty()) {
            engine.loadPositions(newlyAssigned);
            newlyAssigned.clear();
        }
    }

    void unsubscribe() {
        try {
            release();
        } finally {
            WakeableWait.join(engine.subscribe(Subscription.NONE));
            inbox.dropEvents();
            inbox.dropErrors(error -> true);
        }
    }

    /** Ends the subscription with a last callback, but does not tell the engine. */
    void release() {
        Set<TopicPartition> owned = assignment.partitions();
        try {
            if (!owned.isEmpty() && !inCallback) {
                tell(inbox.hasLoss() ? EngineInbox.Change.LOST : EngineInbox.Change.REVOKED, owned);
            }
        } finally {
            assignment.remove(assignment.partitions());
            subscription = Subscription.NONE;
            sentByHand = Set.of();
            listener = null;
            lastMember = null;
        }
    }

    /** Runs the steps of a rebalance that wait for a poll. What a callback or an assignor throws leaves the poll. */
    void handleRebalance() {
        inbox.assignorRunner().runInPollAfter(this::handleEvents);
    }

    /** A callback that throws does not hold the rebalance up. */
    private void handleEvents() {

        for (EngineInbox.Event event = inbox.nextEvent(); event != null; event = inbox.nextEvent()) {
            try {
                if (event.change() == EngineInbox.Change.ASSIGNED) {
                    take(event.partitions(), event.announcement());
                } else {
                    giveUp(event.change(), event.partitions());
                }
            } finally {
                event.handled().complete(null);
            }
        }
    }

    private void take(Set<TopicPartition> added, @Nullable Runnable announcement) {
        member();
        // KafkaConsumer commits in every rebalance, also in one that takes nothing away.
        commits.autoCommitNow();
        try {
            if (announcement != null) {
                runCallback(announcement);
            }
        } finally {
            assignment.add(added);
            newlyAssigned.addAll(added);
            added.forEach(partition -> assignment.require(partition).setSubscribed(covers(subscription, partition)));
            tell(EngineInbox.Change.ASSIGNED, added);
        }
    }

    private void giveUp(EngineInbox.Change change, Set<TopicPartition> partitions) {
        Set<TopicPartition> owned = assignment.partitions();
        owned.retainAll(partitions);
        if (owned.isEmpty()) {
            return;
        }
        try {
            if (change == EngineInbox.Change.REVOKED) {
                commits.autoCommitNow();
            }
            // A revocation that waited too long for this poll has been overtaken by the loss.
            tell(inbox.hasLoss() ? EngineInbox.Change.LOST : change, owned);
        } finally {
            assignment.remove(owned);
        }
    }

    private void tell(EngineInbox.Change change, Set<TopicPartition> partitions) {
        if (listener == null) {
            return;
        }
        Set<TopicPartition> sorted = new TreeSet<>(BY_NAME);
        sorted.addAll(partitions);
        long start = System.nanoTime();
        inCallback = true;
        commits.setLosing(change == EngineInbox.Change.LOST);
        try {
            ConsumerRebalanceListener told = listener;
            runCallback(() -> {
                switch (change) {
                    case ASSIGNED -> told.onPartitionsAssigned(sorted);
                    case REVOKED -> told.onPartitionsRevoked(sorted);
                    case LOST -> told.onPartitionsLost(sorted);
                }
            });

        } finally {
            inCallback = false;
            commits.setLosing(false);
            metrics.calledBack(change, start);
        }
    }

    private static void runCallback(Runnable callback) {
        try {
            callback.run();
        } catch (KafkaException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new KafkaException("User rebalance callback throws an error", e);
        }
    }

    /**
     * A member that has been thrown out goes on naming its last generation. Brokers take "no generation" for a consumer
     * outside any group, and would let a zombie's transaction commit offsets.
     */
    ConsumerGroupMetadata member() {
        ConsumerGroupMetadata now = Objects.requireNonNull(engine.status().member());
        if (lastMember == null || now.generationId() > 0) {
            lastMember = now;
        }
        return lastMember;
    }
}
