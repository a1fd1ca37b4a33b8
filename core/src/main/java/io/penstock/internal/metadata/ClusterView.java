package io.penstock.internal.metadata;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.support.LoopClock;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** What is known of the wanted topics, guarded against brokers that lag behind. Owned by the engine thread. */
public final class ClusterView {

    /** Without topic ids, epochs that stay low for this long belong to a re-created topic and not to a stale broker. */
    private static final long BELIEVE_LOWER_EPOCH_AFTER_MS = 15_000;

    private final Brokers brokers;
    private final LoopClock clock;
    private final TopicHistory history;
    private final TopicChangeQuorum votes;
    private final Map<String, Long> staleSince = new HashMap<>();

    private Map<String, Topic> topics = Map.of();
    private Map<String, KafkaException> refusals = Map.of();
    private Set<String> absent = Set.of();
    private volatile @Nullable String clusterId;
    private int version;
    private boolean holdsAllTopics;

    public ClusterView(Brokers brokers, LoopClock clock) {
        this.brokers = brokers;
        this.clock = clock;
        this.history = new TopicHistory(clock);
        this.votes = new TopicChangeQuorum(brokers);
    }

    public Brokers brokers() {
        return brokers;
    }

    /** A number that changes with every metadata response, so that callers can tell when to look again. */
    public int version() {
        return version;
    }

    /** Safe on any thread. */
    public @Nullable String clusterId() {
        return clusterId;
    }

    public Collection<Topic> topics() {
        return topics.values();
    }

    public @Nullable Topic topic(String name) {
        return topics.get(name);
    }

    public Uuid topicId(String name) {
        Topic topic = topics.get(name);
        return topic == null ? Uuid.ZERO_UUID : topic.id();
    }

    public @Nullable KafkaException refusal(String topic) {
        return refusals.get(topic);
    }

    /** Whether a broker said that there is no such topic. */
    public boolean isAbsent(String topic) {
        return absent.contains(topic);
    }

    /** Whether brokers disagree on whether the topic has been deleted or replaced. It is described as before meanwhile. */
    public boolean isDisputed(String topic) {
        return votes.isDisputed(topic);
    }

    boolean hasDisputes() {
        return votes.hasDisputes();
    }

    /** Whether the partition came into being after this consumer first looked at its topic. */
    public boolean isNew(TopicPartition partition) {
        return history.isNew(partition);
    }

    public @Nullable Leader leader(TopicPartition partition) {
        Topic topic = topics.get(partition.topic());
        return topic == null ? null : topic.partitions().get(partition.partition());
    }

    /** Takes the leader named in an error, if it is newer than the known one, and says whether it was. */
    public boolean hint(TopicPartition partition, int leaderId, int epoch) {
        Leader known = leader(partition);
        if (known == null || leaderId < 0 || epoch <= known.epoch()) {
            return false;
        }
        requireNonNull(topics.get(partition.topic()))
                .partitions()
                .put(
                        partition.partition(),
                        new Leader(leaderId, epoch, known.replicas(), known.inSync(), known.offline()));
        return true;
    }

    /** This view as Kafka's {@code Cluster}, which is what assignors take. */
    public Cluster toCluster() {
        List<PartitionInfo> partitions = new ArrayList<>();
        topics.values().forEach(topic -> partitions.addAll(topic.describe(brokers.all())));
        return new Cluster(clusterId, brokers.all().values(), partitions, Set.of(), Set.of());
    }

    /** Replaces the view with an answer, and says whether parts of that answer were stale or unusable. */
    boolean update(Route from, MetadataResponseData response, int responseVersion, boolean allTopics) {
        if (clusterId != null && response.clusterId() != null && !clusterId.equals(response.clusterId())) {
            throw new InconsistentClusterIdException("The brokers now belong to cluster " + response.clusterId()
                    + ", not " + clusterId + ". Its offsets mean something else, so this consumer stops");
        }
        clusterId = response.clusterId() == null ? clusterId : response.clusterId();
        brokers.replace(Brokers.listedIn(response));
        Map<String, Topic> before = topics;
        Set<String> unmentioned = new HashSet<>(allTopics ? before.keySet() : Set.of());
        topics = new HashMap<>();
        refusals = new HashMap<>();
        absent = new HashSet<>();
        boolean incomplete = false;
        for (MetadataResponseData.MetadataResponseTopic answer : response.topics()) {
            String name = answer.name();
            unmentioned.remove(name);
            Topic known = before.get(name);
            KafkaException refusal = Topic.refusal(answer);
            Errors error = Errors.forCode(answer.errorCode());
            if (refusal != null) {
                refusals.put(name, refusal);
            } else if (error == Errors.UNKNOWN_TOPIC_OR_PARTITION) {
                acceptAbsence(name, known, from);
            } else if (error != Errors.NONE || history.isRetired(answer.topicId())) {
                incomplete = true;
                if (known != null) {
                    topics.put(name, known);
                }
            } else if (votes.accept(name, Optional.of(answer.topicId()), from)) {
                incomplete |= accept(Topic.of(answer, responseVersion), known);
            } else if (known != null) {
                topics.put(name, known);
            } else {
                // The topic is known to be deleted, and one broker that still lists it may only be lagging.
                absent.add(name);
            }
        }
        unmentioned.forEach(name -> acceptAbsence(name, before.get(name), from));
        holdsAllTopics = allTopics;
        absent.forEach(history::sawAbsent);
        Predicate<String> mentioned =
                name -> topics.containsKey(name) || absent.contains(name) || refusals.containsKey(name);
        history.keepOnly(mentioned);
        votes.keepOnly(mentioned);
        version++;
        return incomplete;
    }

    /** Returns whether the description was older in part than the known one. */
    private boolean accept(Topic topic, @Nullable Topic known) {
        if (known == null && holdsAllTopics) {
            history.sawAbsent(topic.name());
        }
        boolean replaced = history.saw(topic);
        topics.put(topic.name(), topic);
        return known != null && !replaced && keepNewer(known, topic);
    }

    private void acceptAbsence(String name, @Nullable Topic known, Route from) {
        if (votes.accept(name, Optional.empty(), from) || known == null) {
            absent.add(name);
        } else {
            topics.put(name, known);
        }
    }

    /** Carries over what the known description has that is newer than the fresh one; true if there was any. */
    private boolean keepNewer(Topic known, Topic fresh) {
        boolean identified = !known.id().equals(Uuid.ZERO_UUID) && !fresh.id().equals(Uuid.ZERO_UUID);

        Map<Integer, Leader> newer = new HashMap<>();
        known.partitions().forEach((index, leader) -> {
            Leader told = fresh.partitions().get(index);
            if (told == null || (told.epoch() >= 0 && told.epoch() < leader.epoch())) {
                newer.put(index, leader);
            }
        });
        long since = staleSince.computeIfAbsent(known.name(), name -> clock.now());
        if (newer.isEmpty() || (!identified && clock.now() - since >= BELIEVE_LOWER_EPOCH_AFTER_MS)) {
            staleSince.remove(known.name());
            return false;
        }
        fresh.partitions().putAll(newer);
        return true;
    }
}
