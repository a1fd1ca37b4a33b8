package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A user's seek on a running listener. */
final class Seek {

    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(30);

    private Seek() {}

    static long timestampOf(SeekTarget target) {
        if (target instanceof SeekTarget.Time time) {
            return time.time().toEpochMilli();
        }
        return target == SeekTarget.Edge.BEGINNING ? Engine.EARLIEST : Engine.LATEST;
    }

    /** The partition goes on undisturbed until the target is known to be good. */
    static CompletableFuture<Long> perform(Member member, TopicPartition partition, SeekTarget target) {
        Engine engine = member.engine();
        return resolve(engine, partition, target).thenCompose(offset -> {
            Position position = new Position(offset, Position.NO_EPOCH);
            return engine.seek(partition, position)
                    .thenCompose(
                            moved -> Futures.until(COMMIT_TIMEOUT, () -> missingCommit(member, partition, position)))
                    .thenApply(committed -> offset);
        });
    }

    private static @Nullable String missingCommit(Member member, TopicPartition partition, Position position) {
        Tenure tenure = member.tenures.get(partition);
        if (tenure == null) {
            throw new IllegalStateException(partition + " was handed over before the seek was known to be committed");
        }
        Claim claim = tenure.claim;
        return claim != null && claim.start() == position && claim.committed() >= 0
                ? null
                : "The seek of " + partition + " is not committed yet";
    }

    private static CompletableFuture<Long> resolve(Engine engine, TopicPartition partition, SeekTarget target) {
        CompletableFuture<Long> end = lookUp(engine, partition, Engine.LATEST);
        if (target instanceof SeekTarget.Offset wanted) {
            return lookUp(engine, partition, Engine.EARLIEST).thenCombine(end, (first, last) -> {
                if (wanted.offset() < first || wanted.offset() > last) {
                    throw new IllegalArgumentException("Offset " + wanted.offset() + " is outside " + partition
                            + ", which runs from " + first + " to " + last);
                }
                return wanted.offset();
            });
        }
        // The end comes first, so that a record written between the two look-ups is not passed over.
        return end.thenCompose(
                last -> lookUp(engine, partition, timestampOf(target)).thenApply(found -> found < 0 ? last : found));
    }

    /** -1 if no record matches. */
    private static CompletableFuture<Long> lookUp(Engine engine, TopicPartition partition, long timestamp) {
        return engine.listOffsets(Map.of(partition, timestamp), LOOKUP_TIMEOUT).thenApply(offsets -> {
            OffsetAndTimestamp found = offsets.get(partition);
            return found == null ? -1 : found.offset();
        });
    }
}
