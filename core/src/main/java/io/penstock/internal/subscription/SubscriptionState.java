package io.penstock.internal.subscription;

import io.penstock.internal.metadata.ClusterView;
import io.penstock.internal.metadata.Leader;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.metadata.Topic;
import io.penstock.internal.support.StepContext;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this consumer has asked for and which partitions it owns. Owned by the engine thread, but for {@link #topics}.
 */
public final class SubscriptionState {

    /** Timestamps that stand for the two ends of a log. */
    public static final long EARLIEST = -2;

    public static final long LATEST = -1;

    private static final Logger LOG = LoggerFactory.getLogger(SubscriptionState.class);

    private final StepContext context;
    private final MetadataUpdater metadata;
    private final PartitionListener listener;
    private final Runnable wakeEngine;
    private final Map<TopicPartition, OwnedPartition> owned = new LinkedHashMap<>();
    private Subscription subscription = Subscription.NONE;
    private volatile Set<String> topics = Set.of();
    private int metadataTicket;
    private int seenMetadata;

    public SubscriptionState(
            StepContext context, MetadataUpdater metadata, PartitionListener listener, Runnable wakeEngine) {
        this.context = context;
        this.metadata = metadata;
        this.listener = listener;
        this.wakeEngine = wakeEngine;
    }

    public Subscription subscription() {
        return subscription;
    }

    /** The subscribed topics; for a pattern, those that match now. */
    public Set<String> topics() {
        return topics;
    }

    /** Whether the brokers have been asked about the current subscription. */
    public boolean isResolved() {
        return metadata.isRefreshed(metadataTicket)
                && seenMetadata == metadata.view().version();
    }

    public Collection<OwnedPartition> owned() {
        return owned.values();
    }

    public Set<TopicPartition> assignment() {
        return new HashSet<>(owned.keySet());
    }

    public @Nullable OwnedPartition find(TopicPartition partition) {
        return owned.get(partition);
    }

    public OwnedPartition require(TopicPartition partition) {
        OwnedPartition state = owned.get(partition);
        if (state == null) {
            throw new IllegalStateException("No current assignment for partition " + partition);
        }
        return state;
    }

    /** Refuses what cannot follow the current subscription, and changes nothing then. */
    public void subscribe(Subscription next) {
        if (next.needsGroup() && context.groupId() == null) {
            throw new InvalidGroupIdException("Subscribing needs a group.id; without one, assign partitions by hand");
        }
        boolean sameKind = next.getClass() == subscription.getClass();
        if (!sameKind && !next.equals(Subscription.NONE) && !subscription.equals(Subscription.NONE)) {
            throw new IllegalStateException(
                    "Subscribing to topics, subscribing to a pattern and assigning partitions exclude each other; "
                            + "unsubscribe first");
        }
        subscription = next;
        metadata.wantAll(next instanceof Subscription.Matching || next instanceof Subscription.BrokerMatching);
        if (next instanceof Subscription.Manual manual) {
            releaseAllBut(manual.partitions());
            setTopics(manual.partitions().stream().map(TopicPartition::topic).collect(Collectors.toSet()));
            assign(manual.partitions());
        } else if (next instanceof Subscription.Topics named) {
            setTopics(named.names());
        } else if (next instanceof Subscription.Matching matching) {
            setTopics(matches(matching.pattern()));
        } else if (next instanceof Subscription.None) {
            releaseAllBut(Set.of());
            setTopics(Set.of());
        }
        if (next.needsGroup()) {
            metadataTicket = metadata.refreshNow();
        }
    }

    private void setTopics(Set<String> names) {
        topics.stream()
                .filter(name -> !names.contains(name))
                .forEach(name -> context.problems().clear(subject(name)));
        topics = Set.copyOf(names);
        boolean named = subscription instanceof Subscription.Topics || subscription instanceof Subscription.Manual;
        metadata.want(this, named ? topics : Set.of());
        owned.values()
                .forEach(state ->
                        state.setWanted(names.contains(state.partition().topic())));
    }

    private Set<String> matches(Pattern pattern) {
        boolean withInternal = !context.config().getBoolean(ConsumerConfig.EXCLUDE_INTERNAL_TOPICS_CONFIG);
        return metadata.view().topics().stream()
                .filter(topic -> (withInternal || !topic.internal())
                        && pattern.matcher(topic.name()).matches())
                .map(Topic::name)
                .collect(Collectors.toSet());
    }

    /** Takes those of the partitions that are not owned yet, and tells the listener. */
    public void assign(Set<TopicPartition> partitions) {
        Set<TopicPartition> added = new HashSet<>(partitions);
        added.removeAll(owned.keySet());
        for (TopicPartition partition : added) {
            OwnedPartition state = new OwnedPartition(partition, context.newBackoff());
            state.identify(metadata.view().topicId(partition.topic()));
            state.setAwaitsCaller(!context.dispatching() && subscription.needsGroup());
            owned.put(partition, state);
        }
        setTopics(
                subscription instanceof Subscription.BrokerMatching
                        ? owned.keySet().stream().map(TopicPartition::topic).collect(Collectors.toSet())
                        : topics);
        listener.onAssigned(Collections.unmodifiableSet(added));
        context.clock().again();
    }

    /** Does nothing to a later assignment of the same partition. */
    public void release(OwnedPartition state) {
        if (owned.remove(state.partition(), state)) {
            state.release();
            context.problems().clear(state.subject());
        }
    }

    public void releaseAllBut(Set<TopicPartition> kept) {
        List.copyOf(owned.values()).stream()
                .filter(state -> !kept.contains(state.partition()))
                .forEach(this::release);
    }

    /** Closes the partition's feed and opens another. */
    public void open(OwnedPartition state, PartitionFeed.Start start) {
        PartitionFeed feed = new PartitionFeed(state.partition(), state.topicId(), start, wakeEngine);
        state.reposition(feed, null);
        state.answered(context.clock().now());
        context.problems().clear(state.subject());
        listener.onFeed(feed);
    }

    /** Closes the partition's feed until the leader has named an offset. */
    public void reset(OwnedPartition state, OwnedPartition.Reset reset) {
        state.reposition(null, reset);
        context.clock().again();
    }

    /** Follows the metadata: matching topics, refused and missing ones, and topics that were created anew. */
    public void step() {
        ClusterView view = metadata.view();
        if (seenMetadata == view.version()) {
            return;
        }
        seenMetadata = view.version();
        if (subscription instanceof Subscription.Matching matching) {
            setTopics(matches(matching.pattern()));
        }
        for (String topic : topics) {
            KafkaException refusal = view.refusal(topic);
            if (refusal != null) {
                context.problems().raise(subject(topic), refusal);
            } else if (view.isAbsent(topic)) {
                context.problems().report(subject(topic), "Topic " + topic + " does not exist");
            } else {
                context.problems().clear(subject(topic));
            }
        }
        owned.values().forEach(state -> follow(state, view));
    }

    private void follow(OwnedPartition state, ClusterView view) {
        TopicPartition partition = state.partition();
        if (view.topic(partition.topic()) != null && state.isWanted()) {
            Leader leader = view.leader(partition);
            if (leader == null || leader.id() < 0) {
                context.problems()
                        .report(
                                state.subject(),
                                "Partition " + partition + (leader == null ? " does not exist" : " has no leader"));
            }
        }
        Uuid id = view.topicId(partition.topic());
        Uuid before = state.topicId();
        if (id.equals(Uuid.ZERO_UUID) || id.equals(before)) {
            return;
        }
        state.identify(id);
        if (state.feed() == null && state.reset() == null) {
            // It has no position yet; a committed offset that is on its way may be the old topic's.
            state.reposition(null, null);
        } else if (!before.equals(Uuid.ZERO_UUID)) {
            LOG.warn(
                    "[{}] Topic {} was deleted and created again; {} starts at the beginning of the new one",
                    context.clientId(),
                    partition.topic(),
                    partition);
            reset(state, new OwnedPartition.Reset(EARLIEST, PartitionFeed.Origin.NEW_TOPIC, -1));
        }
    }

    private static String subject(String topic) {
        return "topic " + topic;
    }
}
