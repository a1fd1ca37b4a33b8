package io.penstock.internal.fetch;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.jspecify.annotations.Nullable;

/** What one broker remembers of our fetches, so that a request need list only changes. Owned by the engine thread. */
final class FetchSession {

    static final int NO_SESSION = -1;

    private int id;
    private int epoch;
    private boolean byTopicId;
    private Map<TopicPartition, FetchTarget> remembered = Map.of();

    /** A request outside any session. */
    static FetchRequestData standalone(Map<TopicPartition, FetchTarget> targets) {
        return new FetchRequestData().setSessionEpoch(NO_SESSION).setTopics(topics(targets.values()));
    }

    FetchRequestData next(Map<TopicPartition, FetchTarget> targets, boolean useTopicIds) {
        // Where topics go by name, forgetting a replaced topic would forget its successor too.
        if (useTopicIds != byTopicId || hasReplacedTopic(targets)) {
            byTopicId = useTopicIds;
            epoch = 0;
        }
        Map<TopicPartition, FetchTarget> before = epoch == 0 ? Map.of() : remembered;
        remembered = targets;
        List<FetchTarget> changed = new ArrayList<>();
        for (FetchTarget target : targets.values()) {
            FetchTarget old = before.get(target.partition());
            if (old == null || !target.asksTheSameAs(old)) {
                changed.add(target);
            }
        }
        // A partition that is merely left out would still be fetched, at its old offset.
        List<FetchRequestData.ForgottenTopic> forgotten = new ArrayList<>();
        FetchRequestData.ForgottenTopic run = null;
        for (FetchTarget old : before.values()) {
            if (!targets.containsKey(old.partition())) {
                if (run == null
                        || !run.topic().equals(old.partition().topic())
                        || !run.topicId().equals(old.topicId())) {
                    run = new FetchRequestData.ForgottenTopic()
                            .setTopic(old.partition().topic())
                            .setTopicId(old.topicId());
                    forgotten.add(run);
                }
                run.partitions().add(old.partition().partition());
            }
        }
        return new FetchRequestData()
                .setSessionId(id)
                .setSessionEpoch(epoch)
                .setTopics(topics(changed))
                .setForgottenTopicsData(forgotten);
    }

    private boolean hasReplacedTopic(Map<TopicPartition, FetchTarget> targets) {
        for (FetchTarget target : targets.values()) {
            FetchTarget old = remembered.get(target.partition());
            if (old != null && !old.topicId().equals(target.topicId())) {
                return true;
            }
        }
        return false;
    }

    /** Keeps the order, in which the broker fills the response. A topic may repeat. */
    private static List<FetchRequestData.FetchTopic> topics(Collection<FetchTarget> targets) {

        List<FetchRequestData.FetchTopic> topics = new ArrayList<>();
        FetchRequestData.FetchTopic run = null;
        for (FetchTarget target : targets) {
            if (run == null || !run.topic().equals(target.partition().topic())) {
                run = new FetchRequestData.FetchTopic()
                        .setTopic(target.partition().topic())
                        .setTopicId(target.topicId());
                topics.add(run);
            }
            run.partitions()
                    .add(new FetchRequestData.FetchPartition()
                            .setPartition(target.partition().partition())
                            .setCurrentLeaderEpoch(target.leaderEpoch())
                            .setFetchOffset(target.from().offset())
                            .setPartitionMaxBytes(target.maxBytes()));
        }
        return topics;
    }

    void onAnswer(int sessionId) {
        epoch = sessionId == 0 ? 0 : epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
        id = sessionId;
    }

    /** The next request is a full one. It names the old session, so that the broker can drop it. */
    void restart() {
        epoch = 0;
    }

    void forget() {
        id = 0;
        epoch = 0;
    }

    /** The request that frees the broker's slot, if there is one. */
    @Nullable
    FetchRequestData close() {
        return id == 0 ? null : new FetchRequestData().setSessionId(id).setSessionEpoch(NO_SESSION);
    }
}
