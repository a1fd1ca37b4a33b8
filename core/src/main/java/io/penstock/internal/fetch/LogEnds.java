package io.penstock.internal.fetch;

import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.IsolationLevel;

/**
 * Asks leaders where the logs end that are not moving, so that their lag stays true and a standstill shows whatever
 * fetches say. Owned by the engine thread.
 */
final class LogEnds {

    private static final long ASK_EVERY_MS = 5_000;

    private record Question(CompletableFuture<Optional<OffsetAndTimestamp>> answer, long askedAt) {}

    private final StepContext context;
    private final OffsetLookup offsets;
    private final Runnable onEndMoved;
    private final Map<PartitionFeed, Question> questions = new HashMap<>();

    LogEnds(StepContext context, OffsetLookup offsets, Runnable onEndMoved) {
        this.context = context;
        this.offsets = offsets;
        this.onEndMoved = onEndMoved;
    }

    /** Asks about a partition that has not moved since {@code movedAt}, unless that or the last question is recent. */
    void refresh(OwnedPartition state, long movedAt) {
        PartitionFeed feed = state.feed();
        long now = context.clock().now();
        if (feed == null || now - movedAt < ASK_EVERY_MS) {
            return;
        }
        Question last = questions.get(feed);
        if (last == null || (last.answer().isDone() && now - last.askedAt() >= ASK_EVERY_MS)) {
            if (feed.endOffset() > feed.cursor().offset() && feed.isDrained() && !feed.isPaused()) {
                // A follower that has stopped copying gives no error. The leader names it again only if it is in sync.
                state.readFromLeader();
            }
            ask(feed, IsolationLevel.READ_UNCOMMITTED, highWatermark -> accept(feed, highWatermark));
        }
    }

    private void accept(PartitionFeed feed, long highWatermark) {
        boolean committedOnly = context.isolationLevel() == IsolationLevel.READ_COMMITTED;
        feed.updateLogBounds(-1, committedOnly ? -1 : highWatermark, highWatermark);
        if (committedOnly && feed.endOffset() != highWatermark) {
            ask(feed, IsolationLevel.READ_COMMITTED, lastStable -> feed.updateLogBounds(-1, lastStable, -1));
        }
    }

    private void ask(PartitionFeed feed, IsolationLevel isolation, LongConsumer then) {
        long cursor = feed.cursor().offset();
        var answer = offsets.find(feed.partition(), SubscriptionState.LATEST, isolation);
        questions.put(feed, new Question(answer, context.clock().now()));
        answer.thenAccept(end -> {
            // If a fetch has brought records since the question was asked, it has reported a newer end than this
            // answer.
            if (end.isPresent() && feed.cursor().offset() <= cursor) {
                long before = feed.endOffset();
                then.accept(end.get().offset());
                if (feed.endOffset() != before) {
                    onEndMoved.run();
                }
            }
        });
    }

    /** Since when the leader has left a question unanswered or refused, or {@link LoopClock#NEVER}. */
    long unansweredSince(PartitionFeed feed) {
        Question last = questions.get(feed);
        return last == null || (last.answer().isDone() && !last.answer().isCompletedExceptionally())
                ? LoopClock.NEVER
                : last.askedAt();
    }

    /** Withdraws the question about a feed that has shown by moving that its leader is there. */
    void forget(PartitionFeed feed) {
        Question last = questions.remove(feed);
        if (last != null) {
            last.answer().cancel(false);
        }
    }

    void forgetClosedFeeds() {
        questions.keySet().stream().filter(feed -> !feed.isOpen()).toList().forEach(this::forget);
    }
}
