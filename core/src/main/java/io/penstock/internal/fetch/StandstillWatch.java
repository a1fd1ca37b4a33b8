package io.penstock.internal.fetch;

import io.penstock.internal.metadata.ClusterView;
import io.penstock.internal.metadata.Leader;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/**
 * Finds what should be read and is not. A partition stands still if its caller waits for bytes, its position does not
 * move, and its leader does not confirm that the log ends there. That rule takes nothing on trust from the fetch path, so
 * it holds for causes that nobody has thought of; the causes that are known only choose the words. Owned by the engine
 * thread.
 */
public final class StandstillWatch {

    private static final long LOOK_EVERY_MS = 1_000;

    /** The state of one partition at the previous check. */
    private static final class Seen {
        private long offset = -1;
        private long movedAt;
        private long stillSince = LoopClock.NEVER;

        private Seen(long now) {
            movedAt = now;
        }
    }

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final ClusterView view;
    private final FetchBudget budget;
    private final LogEnds ends;
    private Map<OwnedPartition, Seen> partitions = new HashMap<>();
    private Map<String, Long> unreadableSince = new HashMap<>();
    private long lookAt;

    public StandstillWatch(
            StepContext context,
            SubscriptionState subscriptions,
            ClusterView view,
            OffsetLookup offsets,
            FetchBudget budget,
            Runnable onEndMoved) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.view = view;
        this.budget = budget;
        this.ends = new LogEnds(context, offsets, onEndMoved);
    }

    public void step() {
        if (!context.dispatching() || !context.clock().reachedAbout(lookAt)) {
            return;
        }
        long now = context.clock().now();
        lookAt = now + LOOK_EVERY_MS;
        context.clock().wakeAbout(lookAt);
        ends.forgetClosedFeeds();
        List<Standstills.Entry> found = new ArrayList<>();
        lookAtTopics(now, found);
        lookAtPartitions(now, found);
        context.standstills().replace(this, found);
    }

    private void lookAtTopics(long now, List<Standstills.Entry> found) {
        Map<String, Long> before = unreadableSince;
        unreadableSince = new HashMap<>();
        for (String topic : subscriptions.topics()) {
            KafkaException refusal = view.refusal(topic);
            if (refusal != null || view.isAbsent(topic)) {
                long since = before.getOrDefault(topic, now);
                unreadableSince.put(topic, since);
                String cause = refusal == null
                        ? "it does not exist"
                        : "the brokers refuse it with " + Causes.describe(refusal);
                found.add(new Standstills.Entry(topic, null, since, cause));
            }
        }
    }

    private void lookAtPartitions(long now, List<Standstills.Entry> found) {
        Map<OwnedPartition, Seen> before = partitions;
        partitions = new HashMap<>();
        for (OwnedPartition state : subscriptions.owned()) {
            String topic = state.partition().topic();
            if (state.isRevoking() || !state.isWanted() || unreadableSince.containsKey(topic)) {
                continue;
            }
            Seen seen = Objects.requireNonNullElseGet(before.get(state), () -> new Seen(now));
            partitions.put(state, seen);
            PartitionFeed feed = state.feed();
            if (feed != null && feed.cursor().offset() != seen.offset) {
                seen.offset = feed.cursor().offset();
                seen.movedAt = now;
                seen.stillSince = LoopClock.NEVER;
                ends.forget(feed);
            }
            String cause = cause(state, now);
            seen.stillSince = cause == null ? LoopClock.NEVER : Math.min(seen.stillSince, now);
            if (cause != null) {
                found.add(new Standstills.Entry(topic, state.partition().partition(), seen.stillSince, cause));
            }
            ends.refresh(state, seen.movedAt);
        }
    }

    /** Why the partition brings no records, or null if it need not bring any. */
    private @Nullable String cause(OwnedPartition state, long now) {
        PartitionFeed feed = state.feed();
        if (feed == null) {
            return explained(state, "the offset to start from is not known");
        }
        if (feed.isPaused() || !feed.isDrained()) {
            return null;
        }
        long position = feed.cursor().offset();
        long end = feed.highWatermark();
        if (ends.unansweredSince(feed) < now) {
            return explained(state, "its leader does not say where the log ends");
        }
        if (end < 0 || end == position) {
            return null;
        }
        if (end < position) {
            return explained(state, "its position, " + position + ", is beyond the end of the log");
        }
        if (feed.endOffset() >= 0 && feed.endOffset() <= position) {
            return "an open transaction at offset " + feed.endOffset()
                    + " holds back the records after it, until its producer ends it or it times out";
        }
        return explained(
                state,
                budget.isShortOfRoom()
                        ? "other partitions hold all of max-buffered-bytes"
                        : "its leader has records from offset " + position + " on, but fetches bring none");
    }

    /** Adds the current problem that is closest to the partition, if there is one. */
    private String explained(OwnedPartition state, String symptom) {
        Leader leader = view.leader(state.partition());
        Node node = leader == null ? null : view.brokers().byId(leader.id());
        Stream<String> subjects = Stream.of(state.subject(), OffsetLookup.subject(state.partition()));
        if (node != null) {
            String address = Route.to(node, Route.Lane.FETCH).address();
            subjects = Stream.concat(subjects, Stream.of(BrokerFetches.subject(node), address));
        }
        return subjects.map(context.problems()::about)
                .filter(Objects::nonNull)
                .findFirst()
                .map(problem -> symptom + " (" + problem + ")")
                .orElse(symptom);
    }
}
