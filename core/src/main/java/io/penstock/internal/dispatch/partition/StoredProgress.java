package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.PartitionWork;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/** What the broker is known to have stored for one stretch of work. Any thread may read {@link #offset}. */
final class StoredProgress {

    private final PartitionWork work;
    private final CompletableFuture<Void> first = new CompletableFuture<>();
    private volatile long offset = -1;
    private @Nullable OffsetAndMetadata stored;

    StoredProgress(PartitionWork work) {
        this.work = work;
    }

    PartitionWork work() {
        return work;
    }

    /** -1 until something is stored. */
    long offset() {
        return offset;
    }

    /** Completes when the first commit of this work is stored. */
    CompletableFuture<Void> firstStored() {
        return first;
    }

    boolean isStored(OffsetAndMetadata commit) {
        return commit.equals(stored);
    }

    void confirm(OffsetAndMetadata commit) {
        stored = commit;
        offset = commit.offset();
        first.complete(null);
    }

    /** Makes the next commit include this progress, even if it looks the same as what was stored. */
    void distrust() {
        stored = null;
        work.recommit();
    }
}
