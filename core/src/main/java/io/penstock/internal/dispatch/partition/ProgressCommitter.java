package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.InvalidCommitOffsetSizeException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits one member's progress: soon after it moves, once an hour regardless, and at a hand-over. */
final class ProgressCommitter {

    private static final Logger LOG = LoggerFactory.getLogger(ProgressCommitter.class);
    private static final Duration PERIODIC_TIMEOUT = Duration.ofSeconds(30);

    /** The broker expires the offsets of a group without members, which is what assignment by hand looks like. */
    private static final Duration REFRESH_INTERVAL = Duration.ofHours(1);

    private final DispatchContext context;
    private final Supplier<Engine> engine;
    private final Collection<PartitionAssignment> assignments;
    private final Alarm alarm;
    private final LogBudget lines = new LogBudget(2);
    private boolean inFlight;
    private boolean wantedAgain;

    private record Entry(StoredProgress progress, PartitionFeed feed, OffsetAndMetadata offset) {}

    /** The collection is a live view of the member's assignments. */
    ProgressCommitter(DispatchContext context, Supplier<Engine> engine, Collection<PartitionAssignment> assignments) {
        this.context = context;
        this.engine = engine;
        this.assignments = assignments;
        alarm = new Alarm(context.control(), context.settings().commitInterval(), this::commitChanges);
    }

    void start() {
        context.control().every(REFRESH_INTERVAL, () -> progressOf(assignments).forEach(StoredProgress::distrust));
    }

    /** Has the changes committed within the commit interval. Safe on any thread. */
    void progressed() {
        alarm.set();
    }

    /** Does not wait for the commit interval. */
    void commitSoon() {
        context.control().execute(this::commitChanges);
    }

    private void commitChanges() {
        if (inFlight) {
            wantedAgain = true;
            return;
        }
        wantedAgain = false;
        List<Entry> entries = collect(assignments, PartitionWork::takeProgress);
        if (!entries.isEmpty()) {
            inFlight = true;
            send(entries, PERIODIC_TIMEOUT, error -> {
                inFlight = false;
                if (error != null && !isTooLarge(error) && lines.allowsLine()) {
                    LOG.warn("[{}] A commit failed and will be repeated: {}", context.id(), Causes.describe(error));
                }
                if (wantedAgain && error == null) {
                    commitChanges();
                }
            });
        }
    }

    /** Completes normally even if the commit fails, since repeated records are the worst that can follow. */
    CompletableFuture<Void> commitLast(List<PartitionAssignment> leaving, Duration timeout) {
        if (inFlight) {
            // It may store something else than what has been confirmed, and must be answered before the release.
            progressOf(leaving).forEach(StoredProgress::distrust);
        }
        List<Entry> entries = collect(leaving, PartitionWork::progress);
        CompletableFuture<Void> done = new CompletableFuture<>();
        if (entries.isEmpty()) {
            done.complete(null);
            return done;
        }
        send(entries, timeout, error -> {
            if (error != null && isTooLarge(error) && longestMetadata(entries) > 0) {
                commitLast(leaving, timeout).thenRun(() -> done.complete(null));
                return;
            }
            if (error != null) {
                LOG.warn(
                        "[{}] The last commit for {} failed, so the next owner may repeat records: {}",
                        context.id(),
                        PartitionAssignment.partitions(leaving),
                        Causes.describe(error));
            }
            done.complete(null);
        });
        return done;
    }

    private static List<StoredProgress> progressOf(Collection<PartitionAssignment> assignments) {
        return assignments.stream()
                .map(PartitionAssignment::current)
                .filter(Objects::nonNull)
                .toList();
    }

    private List<Entry> collect(
            Collection<PartitionAssignment> from, Function<PartitionWork, @Nullable Progress> read) {
        List<Entry> entries = new ArrayList<>();
        for (StoredProgress stored : progressOf(from)) {
            Progress progress = read.apply(stored.work());
            if (progress != null) {
                PartitionFeed feed = stored.work().feed();
                OffsetAndMetadata offset = progress.toCommit(
                        feed.topicId(), context.metadataLimit().chars());
                if (feed.isOpen() && !stored.isStored(offset)) {
                    entries.add(new Entry(stored, feed, offset));
                }
            }
        }
        return entries;
    }

    private void send(List<Entry> entries, Duration timeout, Consumer<@Nullable Throwable> then) {
        Map<PartitionFeed, OffsetAndMetadata> offsets = new LinkedHashMap<>();
        entries.forEach(entry -> offsets.put(entry.feed(), entry.offset()));
        engine.get()
                .commitFeeds(offsets, timeout)
                .whenComplete((ignored, thrown) -> context.control().execute(() -> {
                    Throwable error = thrown == null ? null : Causes.unwrap(thrown);
                    if (error != null && isTooLarge(error)) {
                        context.metadataLimit().refused(longestMetadata(entries));
                    }
                    for (Entry entry : entries) {
                        // The engine leaves out the entry of a feed that has closed.
                        if (error == null && entry.feed().isOpen()) {
                            entry.progress().confirm(entry.offset());
                        } else {
                            entry.progress().distrust();
                        }
                    }
                    then.accept(error);
                }));
    }

    private static int longestMetadata(List<Entry> entries) {
        return entries.stream()
                .mapToInt(entry -> entry.offset().metadata().length())
                .max()
                .orElse(0);
    }

    private static boolean isTooLarge(Throwable error) {
        return error instanceof OffsetMetadataTooLarge || error instanceof InvalidCommitOffsetSizeException;
    }
}
