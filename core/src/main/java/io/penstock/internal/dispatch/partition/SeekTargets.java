package io.penstock.internal.dispatch.partition;

import io.penstock.internal.engine.Engine;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/** Turns what a user wants to seek to into an offset. Its futures complete on the engine's thread. */
final class SeekTargets {

    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);

    private SeekTargets() {}

    /** An offset outside the log is refused. */
    static CompletableFuture<Long> resolve(Engine engine, TopicPartition partition, SeekTarget target) {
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

    private static long timestampOf(SeekTarget target) {
        if (target instanceof SeekTarget.Time time) {
            return time.time().toEpochMilli();
        }
        return target == SeekTarget.Edge.BEGINNING ? Engine.EARLIEST : Engine.LATEST;
    }

    /** -1 if no record matches. */
    private static CompletableFuture<Long> lookUp(Engine engine, TopicPartition partition, long timestamp) {
        return engine.listOffsets(Map.of(partition, timestamp), LOOKUP_TIMEOUT).thenApply(offsets -> {
            OffsetAndTimestamp found = offsets.get(partition);
            return found == null ? -1 : found.offset();
        });
    }
}
