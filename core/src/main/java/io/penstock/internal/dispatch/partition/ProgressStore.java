package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.support.Causes;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidCommitOffsetSizeException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.jspecify.annotations.Nullable;

/**
 * Where one member's progress goes, together with its results: into commits, or into transactions. It belongs to the
 * control thread, where its futures complete too.
 */
interface ProgressStore extends Outbox.Carrier {

    /** The member is about to join its group. Unlike the rest, this is safe on any thread. */
    default void start() {}

    /** Stores the progress that has changed. If that fails, the progress counts as changed again. */
    CompletableFuture<Void> storeChanges();

    /** Stores the progress of partitions whose work has ended. */
    CompletableFuture<Void> storeLast(List<PartitionAssignment> leaving, Duration timeout);

    /** Completes when nothing that has been begun can still change what a new owner of a released partition reads. */
    CompletableFuture<?> quiet();

    /** Completes when what an operator has just given up can no longer come back. */
    CompletableFuture<Void> confirmGiveUp(PartitionAssignment assignment);

    static boolean isTooLarge(@Nullable Throwable error) {
        return error != null
                && Causes.chain(error).stream()
                        .anyMatch(cause -> cause instanceof OffsetMetadataTooLarge
                                || cause instanceof InvalidCommitOffsetSizeException);
    }
}
