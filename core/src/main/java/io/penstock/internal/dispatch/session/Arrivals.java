package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.offsets.CommitMetadata;
import io.penstock.internal.dispatch.offsets.Marks;
import io.penstock.internal.dispatch.offsets.Progress;
import io.penstock.internal.dispatch.schedule.Alarm;
import io.penstock.internal.dispatch.schedule.Claim;
import io.penstock.internal.dispatch.schedule.ListenerContext;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a member's new feeds into claims, and opens each when it is safe to. Owned by the control thread. */
final class Arrivals {

    private static final Logger LOG = LoggerFactory.getLogger(Arrivals.class);

    /** How long rebalance listeners wait to hear of partitions together, when one position is slow to be found. */
    private static final Duration GATHERING = Duration.ofSeconds(1);

    private final Member member;
    private final ListenerContext context;
    private final HandOvers handOvers;
    private final Callbacks callbacks;
    private final Alarm gathering;

    /** Assigned, and not yet told to the rebalance listeners. */
    private final Set<Tenure> untold = new LinkedHashSet<>();

    /** Marks to take along when the feed for this very position arrives. */
    private final IdentityHashMap<Position, Optional<Marks>> carried = new IdentityHashMap<>();

    Arrivals(Member member, ListenerContext context, HandOvers handOvers, Callbacks callbacks) {
        this.member = member;
        this.context = context;
        this.handOvers = handOvers;
        this.callbacks = callbacks;
        gathering = new Alarm(context.control(), GATHERING, this::announce);
    }

    void assigned(Tenure tenure) {
        if (callbacks.isEmpty()) {
            tenure.announced.complete(null);
        } else {
            untold.add(tenure);
        }
    }

    void feed(Tenure tenure, PartitionFeed feed) {
        PartitionFeed.Start start = feed.start();
        context.controls().add(Tally.EXPIRED, start.skipped());
        Optional<Marks> marks = carried.remove(start.position());
        Claim previous = tenure.claim;
        if (previous != null && previous.continueWith(feed)) {
            if (start.origin() == PartitionFeed.Origin.RESET) {
                member.commits.commitAtOnce(tenure);
            }
        } else if (tenure.leaving != null) {
            feed.setPaused(true);
        } else {
            tenure.claim = null;
            if (previous != null) {
                handOvers.discard(List.of(previous), member.handOverWait, true);
            }
            Claim cutShort = previous == null ? tenure.cutShort : previous;
            boolean cut =
                    start.origin() == PartitionFeed.Origin.TRUNCATION || start.origin() == PartitionFeed.Origin.RESET;
            // The rewind of an earlier claim has overtaken a seek or a cut, so the position must be put back.
            boolean overtaken = member.isRewind(start.position());
            if ((cut || overtaken) && cutShort != null) {
                tenure.cutShort = cutShort;
                tenure.cutAt = cut ? start.position().offset() : tenure.cutAt;
                feed.setPaused(true);
                handOvers.vacated(tenure.partition).thenRun(() -> resumeAfterCut(tenure, cutShort.progress(), feed));
            } else {
                begin(tenure, feed, marks == null ? storedMarks(feed) : marks.orElse(null));
            }
        }
    }

    private @Nullable Marks storedMarks(PartitionFeed feed) {
        PartitionFeed.Start start = feed.start();
        Marks marks = CommitMetadata.decode(
                start.metadata(), feed.topicId(), start.position().offset());
        if (marks == null && !start.metadata().isEmpty()) {
            LOG.info(
                    "[{}] The commit metadata of {} is foreign or does not fit, so all from offset {} on is delivered",
                    context.settings().id(),
                    feed.partition(),
                    start.position().offset());
        }
        return marks;
    }

    /** What was left unfinished below the cut is still in the log, and must be read again. */
    private void resumeAfterCut(Tenure tenure, Progress progress, PartitionFeed feed) {
        if (tenure.leaving != null || !feed.isOpen()) {
            return;
        }
        long cut = tenure.cutAt;
        Position resume =
                progress.position().offset() < cut ? progress.position() : new Position(cut, Position.NO_EPOCH);
        if (resume.offset() == cut && feed.start().position().offset() == cut) {
            begin(tenure, feed, null);
            return;
        }

        carried.put(resume, Optional.ofNullable(progress.marks()).map(marks -> marks.below(cut)));
        member.engine()
                .seek(tenure.partition, resume)
                .whenCompleteAsync((done, error) -> carried.remove(resume), context.control());
    }

    private void begin(Tenure tenure, PartitionFeed feed, @Nullable Marks marks) {
        Claim claim = member.intake.claim(feed, marks);
        tenure.claim = claim;
        tenure.cutShort = null;
        tenure.cutAt = Long.MAX_VALUE;
        if (feed.start().origin() == PartitionFeed.Origin.COMMITTED) {
            claim.committed(feed.start().position().offset());
            tenure.confirmed = claim.progress().toCommit(feed.topicId(), context.maxMetadataChars());
        } else {
            // Otherwise the next owner would reset to a later "latest", or undo a seek.
            member.commits.commitAtOnce(tenure);
        }
        CompletableFuture.allOf(tenure.announced, handOvers.vacated(tenure.partition))
                .thenRun(claim::open);
        if (untold.contains(tenure)) {
            untold.removeIf(other -> other.leaving != null);
            if (untold.stream().allMatch(other -> other.claim != null)) {
                announce();
            } else {
                gathering.set();
            }
        }
    }

    private void announce() {
        untold.removeIf(tenure -> tenure.leaving != null);
        List<Tenure> ready =
                untold.stream().filter(tenure -> tenure.claim != null).toList();
        ready.forEach(untold::remove);
        Futures.all(ready.stream().map(tenure -> handOvers.vacated(tenure.partition)))
                .thenCompose(vacated -> callbacks.assigned(tell(ready)))
                .thenAcceptAsync(
                        seeks -> ready.forEach(tenure -> start(tenure, seeks.get(tenure.partition))),
                        context.control());
    }

    private static Map<TopicPartition, Long> tell(List<Tenure> tenures) {
        Map<TopicPartition, Long> positions = new HashMap<>();
        for (Tenure tenure : tenures) {
            Claim claim = tenure.claim;
            if (tenure.leaving == null && claim != null) {
                tenure.told = true;
                positions.put(tenure.partition, claim.feed().start().position().offset());
            }
        }
        return Map.copyOf(positions);
    }

    private void start(Tenure tenure, @Nullable SeekTarget target) {
        Claim claim = tenure.claim;
        if (target != null && claim != null && tenure.leaving == null) {
            tenure.claim = null;
            handOvers.discard(List.of(claim), member.handOverWait, true);
            if (target instanceof SeekTarget.Offset offset) {
                member.engine().seek(tenure.partition, new Position(offset.offset(), Position.NO_EPOCH));
            } else {
                member.engine().seekToTime(tenure.partition, Seek.timestampOf(target));
            }
        }
        tenure.announced.complete(null);
    }
}
