package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionWork;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends work on partitions, for all of a listener's members, and remembers which partitions still have calls of earlier work
 * running, so that no key runs twice at once in this process.
 */
public final class EarlierCalls {

    private static final Logger LOG = LoggerFactory.getLogger(EarlierCalls.class);

    private final DispatchContext context;
    private final BoundedWaits waits;
    private final Map<TopicPartition, CompletableFuture<Void>> occupied = new HashMap<>();

    public EarlierCalls(DispatchContext context, BoundedWaits waits) {
        this.context = context;
        this.waits = waits;
    }

    /** Completes when nothing of the partition's earlier work is running. */
    CompletableFuture<Void> ended(TopicPartition partition) {
        return occupied.getOrDefault(partition, CompletableFuture.completedFuture(null));
    }

    public CompletableFuture<Void> allEnded() {
        return BoundedWaits.all(occupied.values().stream());
    }

    /** Keeps later work on the partition from starting before this future has completed. */
    void occupy(TopicPartition partition, CompletableFuture<Void> until) {
        CompletableFuture<Void> both = CompletableFuture.allOf(ended(partition), until);
        occupied.put(partition, both);
        both.thenRun(() -> occupied.remove(partition, both));
    }

    /** Stops dispatch, and waits for the running calls of this work and of what came before it. */
    CompletableFuture<Void> drain(List<PartitionWork> works, long deadline) {
        return waits.within(
                BoundedWaits.all(works.stream().flatMap(work -> Stream.of(work.retire(), ended(work.partition())))),
                deadline);
    }

    /**
     * Interrupts and closes the work that is still busy.
     *
     * @param wait how much longer its partition stays occupied, unless those calls return
     * @param count whether its records are yet to be counted as abandoned
     */
    void abandonBusy(List<PartitionWork> works, Duration wait, boolean count) {
        for (PartitionWork work : works) {
            int running = work.busy() == 0 ? 0 : work.close(true);
            if (running > 0) {
                LOG.warn(
                        "[{}] Gave up waiting for {} records of {}. Their calls are interrupted, and the records will be "
                                + "delivered again, perhaps while those calls still run",
                        context.id(),
                        running,
                        work.partition());
                context.tallies().add(Tally.ABANDONED, count ? running : 0);
                occupy(work.partition(), waits.until(() -> !work.isRunning(), waits.deadlineAfter(wait)));
            }
        }
    }

    /** Ends work whose results nobody will commit, and keeps its successors waiting meanwhile. */
    CompletableFuture<Void> discard(List<PartitionWork> works, Duration wait, boolean count) {
        CompletableFuture<Void> ended = drain(works, waits.deadlineAfter(wait)).thenRun(() -> {
            abandonBusy(works, Duration.ZERO, count);
            works.forEach(work -> work.close(false));
        });
        works.forEach(work -> occupy(work.partition(), ended));
        return ended;
    }
}
