package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * The one seek of a partition whose answer still counts. Each seek gets a token that the engine hands back with the new
 * feed, so that the answer to an older seek can be told from it and ignored.
 */
final class PendingSeek {

    private final TopicPartition partition;
    private final Engine engine;
    private final Timers control;
    private final LongSupplier tokens;
    private long token = PartitionFeed.Start.NO_SEEK;
    private Consumer<PartitionFeed> onAnswer = feed -> {};
    private CompletableFuture<Void> settled = CompletableFuture.completedFuture(null);

    /** The tokens must differ for all seeks of this engine. */
    PendingSeek(TopicPartition partition, Engine engine, Timers control, LongSupplier tokens) {
        this.partition = partition;
        this.engine = engine;
        this.control = control;
        this.tokens = tokens;
    }

    /** Replaces the pending seek. The engine takes them in order, so the last one decides where the partition is. */
    void send(Position position, Consumer<PartitionFeed> answer) {
        long sent = tokens.getAsLong();
        token = sent;
        onAnswer = answer;
        if (settled.isDone()) {
            settled = new CompletableFuture<>();
        }
        // It fails only if the partition has been lost, which the member is about to hear.
        engine.seek(partition, position, sent)
                .whenCompleteAsync(
                        (done, error) -> {
                            if (error != null && token == sent) {
                                forget();
                            }
                        },
                        control);
    }

    boolean isPending() {
        return token != PartitionFeed.Start.NO_SEEK;
    }

    /** Passes the feed on if it answers the pending seek. Any other has been replaced already. */
    void offer(PartitionFeed feed) {
        if (isPending() && feed.start().seekToken() == token) {
            token = PartitionFeed.Start.NO_SEEK;
            onAnswer.accept(feed);
            if (!isPending()) {
                settled.complete(null);
            }
        } else {
            feed.setPaused(true);
        }
    }

    void forget() {
        token = PartitionFeed.Start.NO_SEEK;
        settled.complete(null);
    }

    /** Completes when no seek is pending, so that the partition's feed is one that a commit can use. */
    CompletableFuture<Void> settled() {
        return settled;
    }
}
