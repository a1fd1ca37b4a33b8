package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.offsets.Progress;
import io.penstock.internal.dispatch.schedule.Alarm;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.LogBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.InvalidCommitOffsetSizeException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits one member's progress: soon after it moves, once an hour regardless, and at a hand-over. For the control thread. */
final class Commits {

    private static final Logger LOG = LoggerFactory.getLogger(Commits.class);
    private static final Duration PERIODIC_TIMEOUT = Duration.ofSeconds(30);

    /** The broker expires the offsets of a group without members, which is what assignment by hand looks like. */
    private static final Duration REFRESH_INTERVAL = Duration.ofHours(1);

    private final ListenerContext context;
    private final Supplier<Engine> engine;
    private final Collection<Tenure> tenures;
    private final Alarm alarm;
    private final LogBudget lines = new LogBudget(2);
    private boolean inFlight;
    private boolean wantedAgain;

    private record Entry(Tenure tenure, Claim claim, PartitionFeed feed, OffsetAndMetadata offset) {}

    Commits(ListenerContext context, Supplier<Engine> engine, Collection<Tenure> tenures) {
        this.context = context;
        this.engine = engine;
        this.tenures = tenures;
        alarm = new Alarm(context.control(), context.settings().commitInterval(), this::commitChanges);
    }

    void start() {
        context.control().every(REFRESH_INTERVAL, () -> tenures.forEach(this::commitAtOnce));
    }

    /** Safe on any thread. */
    void soon() {
        alarm.set();
    }

    void commitAtOnce(Tenure tenure) {
        Claim claim = tenure.claim;
        if (claim != null) {
            tenure.confirmed = null;
            claim.recommit();
            context.control().execute(this::commitChanges);
        }
    }

    private void commitChanges() {
        if (inFlight) {
            wantedAgain = true;
            return;
        }
        wantedAgain = false;
        List<Entry> entries = collect(tenures, Claim::takeProgress);
        if (!entries.isEmpty()) {
            inFlight = true;
            send(entries, PERIODIC_TIMEOUT, error -> {
                inFlight = false;
                if (error != null) {
                    if (!isTooLarge(error) && lines.allowsLine()) {
                        LOG.warn(
                                "[{}] A commit failed and will be repeated: {}",
                                context.settings().id(),
                                error.toString());
                    }
                    entries.forEach(entry -> entry.claim().recommit());
                } else if (wantedAgain) {
                    commitChanges();
                }
            });
        }
    }

    /** Completes normally even if the commit fails, since repeated records are the worst that can follow. */
    CompletableFuture<Void> commitLast(List<Tenure> leaving, Duration timeout) {
        List<Entry> entries = collect(leaving, Claim::progress);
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
                        context.settings().id(),
                        Tenure.partitions(leaving),
                        error.toString());
            }
            done.complete(null);
        });
        return done;
    }

    private List<Entry> collect(Collection<Tenure> from, Function<Claim, @Nullable Progress> read) {
        List<Entry> entries = new ArrayList<>();
        for (Tenure tenure : from) {
            Claim claim = tenure.claim;
            Progress progress = claim == null ? null : read.apply(claim);
            if (claim != null && progress != null) {
                PartitionFeed feed = claim.feed();
                OffsetAndMetadata offset = progress.toCommit(feed.topicId(), context.maxMetadataChars());
                if (feed.isOpen() && !offset.equals(tenure.confirmed)) {
                    entries.add(new Entry(tenure, claim, feed, offset));
                }
            }
        }
        return entries;
    }

    private void send(List<Entry> entries, Duration timeout, Consumer<@Nullable Throwable> then) {
        engine.get()
                .commitFeeds(entries.stream().collect(Collectors.toMap(Entry::feed, Entry::offset)), timeout)
                .whenComplete((ignored, thrown) -> context.control().execute(() -> {
                    Throwable error = thrown == null ? null : Futures.cause(thrown);
                    if (error == null) {
                        entries.forEach(Commits::confirm);
                    } else if (isTooLarge(error)) {
                        shrinkMetadata(longestMetadata(entries));
                    }
                    then.accept(error);
                }));
    }

    /** The engine leaves out the entry of a feed that has closed. */
    private static void confirm(Entry entry) {
        if (entry.feed().isOpen() && entry.tenure().claim == entry.claim()) {
            entry.tenure().confirmed = entry.offset();
            entry.claim().committed(entry.offset().offset());
        }
    }

    private void shrinkMetadata(int refusedChars) {
        if (refusedChars / 2 < context.maxMetadataChars()) {
            context.maxMetadataChars(refusedChars / 2);
            LOG.warn(
                    "[{}] The broker refused {} characters of commit metadata, so at most {} are stored from now on",
                    context.settings().id(),
                    refusedChars,
                    refusedChars / 2);
        }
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
