package io.penstock.internal.group;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.ByTopic;
import io.penstock.internal.wire.Route;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Sends commits in order, one request at a time; those that queue up meanwhile go together, the newest offset winning.
 * Owned by the engine thread.
 */
final class Committer {

    /** What commits need to know of the membership. */
    interface Member {

        MemberState state();

        MemberIdentity identity();

        /** How often the member has lost its partitions. */
        int losses();

        /** Is told of a commit's error, which may show that the member is no longer in the group. */
        void onCommitError(Errors error, MemberIdentity sentAs);
    }

    private static final String SUBJECT = "commit";
    private static final int LAST_VERSION_WITH_TOPIC_NAMES = 9;
    private static final int FIRST_VERSION_WITH_MEMBER_EPOCH = 9;
    private static final int FIRST_STATIC_VERSION = 7;

    /** A broker may hear late of a new topic, but a deleted one must not hold up the commits behind it. */
    private static final int UNKNOWN_TOPIC_ATTEMPTS = 4;

    private static final long RETRY_AFTER_REBALANCE_MS = 50;

    private final StepContext context;
    private final Coordinator coordinator;
    private final MetadataUpdater metadata;
    private final Supplier<? extends Member> membership;
    private final FailoverBackoff backoff;
    private final TimedCounter counter = new TimedCounter();
    private final ArrayDeque<PendingCommit> queue = new ArrayDeque<>();
    private final List<CompletableFuture<Void>> readers = new ArrayList<>();
    private boolean inFlight;
    private boolean brokerTakesIds;

    Committer(
            StepContext context,
            Coordinator coordinator,
            MetadataUpdater metadata,
            Supplier<? extends Member> membership) {
        this.context = context;
        this.coordinator = coordinator;
        this.metadata = metadata;
        this.membership = membership;
        this.backoff = coordinator.newBackoff();
    }

    TimedCounter counter() {
        return counter;
    }

    void add(PendingCommit commit) {
        commit.startedAfter(membership.get().losses());
        queue.add(commit);
        context.clock().again();
    }

    /** Completes when every commit made so far has been settled. */
    CompletableFuture<Void> flushed() {
        PendingCommit barrier = PendingCommit.barrier();
        add(barrier);
        return barrier.result();
    }

    /**
     * Completes when a read of the committed offsets would see every commit made so far. It does not wait for commits that
     * a rebalance holds up, because the reader may be the assignor that the rebalance waits for.
     */
    CompletableFuture<Void> readable() {
        if (isIdle()) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> readable = flushed();
        readers.removeIf(CompletableFuture::isDone);
        readers.add(readable);
        return readable;
    }

    private void releaseReaders() {
        readers.forEach(reader -> reader.complete(null));
        readers.clear();
    }

    boolean isIdle() {
        return queue.isEmpty();
    }

    /** Fails every commit that is waiting, also one whose request has not been answered yet. */
    void failAll(KafkaException error) {
        while (!queue.isEmpty()) {
            PendingCommit commit = queue.remove();
            commit.fail(error);
            commit.finish();
        }
    }

    void step() {
        if (inFlight || queue.isEmpty()) {
            return;
        }
        Member member = membership.get();
        MemberState state = member.state();
        for (PendingCommit commit : queue) {
            commit.dropStale(metadata.view());
            if (!commit.open().isEmpty()
                    && (state == MemberState.OUTSIDE || commit.lossesAtStart() != member.losses())) {
                commit.fail(CommitFailures.notAMember());
            }
        }
        while (!queue.isEmpty() && queue.element().open().isEmpty()) {
            queue.remove().finish();
            context.clock().again();
        }
        if (state == MemberState.AWAITING_ASSIGNMENT) {
            releaseReaders();
            return;
        }
        Route route = queue.isEmpty() ? null : coordinator.route();
        if (route != null
                && backoff.isDue()
                && (brokerTakesIds || metadata.idCheck().confirms(route, queuedTopics()))) {
            send(route, state == MemberState.UNATTACHED ? MemberIdentity.NOBODY : member.identity());
        }
    }

    private Stream<String> queuedTopics() {
        return queue.stream().flatMap(commit -> commit.open().keySet().stream()).map(TopicPartition::topic);
    }

    private void send(Route route, MemberIdentity identity) {
        List<PendingCommit> commits = List.copyOf(queue);
        Map<TopicPartition, PendingCommit.Entry> entries = new HashMap<>();
        commits.forEach(commit -> entries.putAll(commit.open()));
        Map<String, Uuid> ids = new HashMap<>();
        entries.forEach((partition, entry) -> ids.merge(
                partition.topic(), entry.topicId(), (one, other) -> one.equals(other) ? one : Uuid.ZERO_UUID));
        // By id where possible: by name, an offset would land on a topic that was created anew.
        Api<OffsetCommitResponseData> api = ids.containsValue(Uuid.ZERO_UUID)
                ? Api.OFFSET_COMMIT.upTo(LAST_VERSION_WITH_TOPIC_NAMES)
                : Api.OFFSET_COMMIT;
        long sentAt = context.clock().now();
        inFlight = true;
        coordinator.send(
                route,
                identity.byEpoch() ? api.from(FIRST_VERSION_WITH_MEMBER_EPOCH) : api,
                0,
                version -> request(identity, entries, ids, version),
                response -> settle(commits, identity, errors(response, ids), sentAt),
                failure -> {
                    inFlight = false;
                    counter.failed();
                    backoff.failOver();
                    for (PendingCommit commit : commits) {
                        if (!(failure instanceof RetriableException)) {
                            commit.fail(failure);
                        } else if (!commit.retries()) {
                            commit.fail(new RetriableCommitFailedException(failure));
                        }
                    }
                });
    }

    private OffsetCommitRequestData request(
            MemberIdentity identity,
            Map<TopicPartition, PendingCommit.Entry> entries,
            Map<String, Uuid> ids,
            int version) {
        brokerTakesIds = version > LAST_VERSION_WITH_TOPIC_NAMES;
        return new OffsetCommitRequestData()
                .setGroupId(coordinator.groupId())
                .setMemberId(identity.memberId())
                .setGenerationIdOrMemberEpoch(identity.generation())
                .setGroupInstanceId(version >= FIRST_STATIC_VERSION ? identity.instanceId() : null)
                .setTopics(ByTopic.group(
                        entries,
                        (partition, entry) -> new OffsetCommitRequestData.OffsetCommitRequestPartition()
                                .setPartitionIndex(partition.partition())
                                .setCommittedOffset(entry.offset().offset())
                                .setCommittedLeaderEpoch(
                                        entry.offset().leaderEpoch().orElse(Position.NO_EPOCH))
                                .setCommittedMetadata(entry.offset().metadata()),
                        (topic, partitions) -> new OffsetCommitRequestData.OffsetCommitRequestTopic()
                                .setName(topic)
                                .setTopicId(ids.get(topic))
                                .setPartitions(partitions)));
    }

    private static Map<TopicPartition, Errors> errors(OffsetCommitResponseData response, Map<String, Uuid> ids) {
        Map<Uuid, String> names = new HashMap<>();
        ids.forEach((name, id) -> names.put(id, name));
        Map<TopicPartition, Errors> errors = new HashMap<>();
        for (OffsetCommitResponseData.OffsetCommitResponseTopic topic : response.topics()) {
            String name = topic.name().isEmpty() ? names.getOrDefault(topic.topicId(), "") : topic.name();
            topic.partitions()
                    .forEach(answer -> errors.put(
                            new TopicPartition(name, answer.partitionIndex()), Errors.forCode(answer.errorCode())));
        }
        return errors;
    }

    private void settle(
            List<PendingCommit> commits, MemberIdentity identity, Map<TopicPartition, Errors> errors, long sentAt) {
        inFlight = false;
        if (wasOvertakenByRebalance(identity, errors)) {
            // The member still owns the partitions, so the commits go out again in the next generation.
            backoff.holdFor(RETRY_AFTER_REBALANCE_MS);
            releaseReaders();
            return;
        }
        Set<Errors> seen = EnumSet.noneOf(Errors.class);
        for (PendingCommit commit : commits) {
            boolean topicGone = (errors.containsValue(Errors.UNKNOWN_TOPIC_ID)
                            || errors.containsValue(Errors.UNKNOWN_TOPIC_OR_PARTITION))
                    && commit.countUnknownTopic() >= UNKNOWN_TOPIC_ATTEMPTS;
            for (TopicPartition partition : List.copyOf(commit.open().keySet())) {
                Errors error = errors.getOrDefault(partition, Errors.UNKNOWN_SERVER_ERROR);
                KafkaException failure =
                        error == Errors.NONE ? null : failure(commit, partition, error, topicGone, identity);
                seen.add(error);
                if (error == Errors.NONE) {
                    commit.open().remove(partition);
                } else if (failure != null) {
                    commit.fail(partition, failure);
                }
            }
        }
        seen.remove(Errors.NONE);
        if (seen.isEmpty()) {
            counter.succeeded(sentAt, context.clock().now());
            backoff.reset();
            context.problems().clear(SUBJECT);
            return;
        }
        counter.failed();
        boolean failingOver = false;
        for (Errors error : seen) {
            if (error == Errors.UNKNOWN_TOPIC_ID || error == Errors.UNKNOWN_TOPIC_OR_PARTITION) {
                metadata.refresh();
            } else if (coordinator.handles(error)) {
                failingOver = true;
            } else {
                membership.get().onCommitError(error, identity);
            }
        }
        backoff.fail(failingOver);
        if (backoff.isLasting()) {
            context.problems().report(SUBJECT, "Commits for group " + coordinator.groupId() + " fail with " + seen);
        }
    }

    /** Whether the commit was refused only because this member's own join, on another connection, got there first. */
    private boolean wasOvertakenByRebalance(MemberIdentity sentAs, Map<TopicPartition, Errors> errors) {
        Member member = membership.get();
        return !sentAs.equals(MemberIdentity.NOBODY)
                && (errors.containsValue(Errors.ILLEGAL_GENERATION)
                        || errors.containsValue(Errors.REBALANCE_IN_PROGRESS))
                && (member.state() != MemberState.MEMBER || !member.identity().equals(sentAs));
    }

    /** The exception with which the commit fails, or null if it should be sent again. */
    private @Nullable KafkaException failure(
            PendingCommit commit, TopicPartition partition, Errors error, boolean topicGone, MemberIdentity sentAs) {
        boolean ofListener = requireNonNull(commit.open().get(partition)).feed() != null;
        return switch (error) {
            case STALE_MEMBER_EPOCH -> null;
            case REBALANCE_IN_PROGRESS -> ofListener ? null : CommitFailures.rebalancing();
            // Kafka's own text advises on the poll loop, which a listener does not have.
            case ILLEGAL_GENERATION, UNKNOWN_MEMBER_ID, FENCED_MEMBER_EPOCH, GROUP_ID_NOT_FOUND ->
                ofListener ? CommitFailures.notAMember() : CommitFailures.rejected(error, sentAs);
            case TOPIC_AUTHORIZATION_FAILED -> new TopicAuthorizationException(Set.of(partition.topic()));
            case UNKNOWN_TOPIC_ID, UNKNOWN_TOPIC_OR_PARTITION ->
                commit.retries() && !topicGone
                        ? null
                        : retriable(
                                commit, error.exception("Partition " + partition + " does not exist, or not any more"));
            default -> {
                if (error.exception() instanceof RetriableException) {
                    yield commit.retries() ? null : retriable(commit, error.exception());
                }
                yield coordinator.refusal(error, null);
            }
        };
    }

    private static KafkaException retriable(PendingCommit commit, KafkaException cause) {
        return commit.retries() ? cause : new RetriableCommitFailedException(cause);
    }
}
