package io.penstock.internal.dispatch.partition;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.PartitionFeed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Stores progress in ordinary commits, each once the broker has the results that it covers. */
final class OffsetCommits implements ProgressStore {

    private static final Duration PERIODIC_TIMEOUT = Duration.ofSeconds(30);

    private final DispatchContext context;
    private final Supplier<Engine> engine;
    private final Collection<PartitionAssignment> assignments;

    /** Null for a listener that has no results. */
    private final @Nullable ResultCourier courier;

    private int inFlight;

    /** The collection is a live view of the member's assignments. */
    OffsetCommits(
            DispatchContext context,
            Supplier<Engine> engine,
            Collection<PartitionAssignment> assignments,
            @Nullable ResultCourier courier) {
        this.context = context;
        this.engine = engine;
        this.assignments = assignments;
        this.courier = courier;
    }

    @Override
    public CompletableFuture<Void> storeChanges() {
        List<CommitEntry> entries = collect(assignments, PartitionWork::takeProgress);
        return entries.isEmpty()
                ? CompletableFuture.completedFuture(null)
                : afterResults(Rounds::next).thenCompose(stored -> send(entries, PERIODIC_TIMEOUT));
    }

    @Override
    public CompletableFuture<Void> storeLast(List<PartitionAssignment> leaving, Duration timeout) {
        if (inFlight > 0 || courier != null) {
            // An earlier commit may yet store something else than what has been confirmed.
            PartitionAssignment.progressOf(leaving).forEach(StoredProgress::distrust);
        }
        List<CommitEntry> entries = collect(leaving, PartitionWork::progress);
        return afterResults(Rounds::nextUnlessFailing)
                .thenCompose(stored -> send(entries, timeout))
                .exceptionallyCompose(
                        error -> ProgressStore.isTooLarge(error) && CommitEntry.longestMetadata(entries) > 0
                                ? storeLast(leaving, timeout)
                                : CompletableFuture.failedFuture(error));
    }

    private CompletableFuture<Void> afterResults(Function<Rounds, CompletableFuture<Void>> wait) {
        return courier == null ? CompletableFuture.completedFuture(null) : wait.apply(courier.rounds());
    }

    private List<CommitEntry> collect(
            Collection<PartitionAssignment> from, Function<PartitionWork, @Nullable Progress> read) {
        List<CommitEntry> entries = new ArrayList<>();
        for (PartitionAssignment assignment : from) {
            StoredProgress stored = assignment.current();
            Progress progress = stored == null ? null : read.apply(stored.work());
            if (stored != null && progress != null) {
                PartitionFeed feed = stored.work().feed();
                OffsetAndMetadata offset = progress.toCommit(
                        feed.topicId(), context.metadataLimit().chars());
                if (feed.isOpen() && !stored.isStored(offset)) {
                    entries.add(new CommitEntry(assignment, assignment.results(), stored, feed, progress, offset));
                }
            }
        }
        return entries;
    }

    private CompletableFuture<Void> send(List<CommitEntry> taken, Duration timeout) {
        List<CommitEntry> entries = taken.stream().filter(CommitEntry::isLive).toList();
        if (entries.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        Map<PartitionFeed, OffsetAndMetadata> offsets = new LinkedHashMap<>();
        entries.forEach(entry -> offsets.put(entry.feed(), entry.offset()));
        inFlight++;
        return engine.get()
                .commitFeeds(offsets, timeout)
                .whenCompleteAsync((ignored, error) -> answered(entries, error), context.control());
    }

    private void answered(List<CommitEntry> entries, @Nullable Throwable error) {
        inFlight--;
        if (ProgressStore.isTooLarge(error)) {
            context.metadataLimit().refused(CommitEntry.longestMetadata(entries));
        }
        for (CommitEntry entry : entries) {
            // The engine leaves out the entry of a feed that has closed.
            if (error == null && entry.feed().isOpen()) {
                entry.confirm();
            } else {
                entry.stored().distrust();
            }
        }
    }

    /** The engine sends commits in order, and drops those of partitions that have gone. */
    @Override
    public CompletableFuture<?> quiet() {
        return CompletableFuture.completedFuture(null);
    }

    /** The broker has the letter already. */
    @Override
    public CompletableFuture<Void> confirmGiveUp(PartitionAssignment assignment) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void resultsWait(boolean plenty) {
        requireNonNull(courier).resultsWait(plenty);
    }

    @Override
    public CompletableFuture<Boolean> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
        return requireNonNull(courier).tryOut(results);
    }
}
