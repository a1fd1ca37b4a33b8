package io.penstock.internal.dispatch.partition;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionOwner;
import io.penstock.internal.dispatch.execute.PartitionResults;
import io.penstock.internal.dispatch.execute.PartitionWork;
import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.dispatch.queue.Setback;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A member's time as the owner of one partition. It decides where the partition is read from, and begins new work whenever
 * the position changes by a seek or because the log has. Any thread may read {@link #current}.
 */
final class PartitionAssignment {

    private static final Logger LOG = LoggerFactory.getLogger(PartitionAssignment.class);

    /** What an assignment needs of its member. */
    interface Member {

        /** Makes work that is held back until it is opened. */
        PartitionWork newWork(
                PartitionFeed feed, @Nullable Marks marks, PartitionOwner owner, PartitionResults results);

        PartitionResults newResults();

        /** The assignment has new work. */
        void begun(PartitionAssignment assignment);

        void commitSoon();

        CompletableFuture<Long> logStart(TopicPartition partition);
    }

    private final TopicPartition partition;
    private final ListenerServices services;
    private final DispatchContext context;
    private final Duration handOverWait;
    private final Member member;
    private final PendingSeek seek;
    /** Completes when the rebalance listeners have had their say about where it starts. */
    private final CompletableFuture<Void> announced = new CompletableFuture<>();

    private volatile @Nullable StoredProgress current;
    private PartitionResults results;
    private @Nullable Setback setback;
    private boolean ended;

    /** What the broker has stored, or else where the first work began. */
    private @Nullable Progress restartPoint;

    private Uuid topicId = Uuid.ZERO_UUID;
    private @Nullable Cut cut;
    /** Completes when the user's latest seek is committed. */
    private @Nullable CompletableFuture<Void> usersSeek;

    private @Nullable CompletableFuture<Void> leaving;
    private boolean told;

    /** The log was cut here, which has ended this work. The next begins once its calls have returned. */
    private record Cut(PartitionWork work, Position at) {}

    PartitionAssignment(
            TopicPartition partition,
            ListenerServices services,
            Duration handOverWait,
            PendingSeek seek,
            Member member) {
        this.partition = partition;
        this.services = services;
        this.handOverWait = handOverWait;
        this.seek = seek;
        this.member = member;
        context = services.context();
        results = member.newResults();
    }

    static Set<TopicPartition> partitions(Collection<PartitionAssignment> assignments) {
        return assignments.stream().map(PartitionAssignment::partition).collect(Collectors.toUnmodifiableSet());
    }

    static List<PartitionWork> works(Collection<PartitionAssignment> assignments) {
        return assignments.stream()
                .map(PartitionAssignment::work)
                .filter(Objects::nonNull)
                .toList();
    }

    static List<StoredProgress> progressOf(Collection<PartitionAssignment> assignments) {
        return assignments.stream()
                .map(PartitionAssignment::current)
                .filter(Objects::nonNull)
                .toList();
    }

    TopicPartition partition() {
        return partition;
    }

    /** Null while its position is not settled. */
    @Nullable
    StoredProgress current() {
        return current;
    }

    @Nullable
    PartitionWork work() {
        StoredProgress progress = current;
        return progress == null ? null : progress.work();
    }

    PartitionResults results() {
        return results;
    }

    /** Whether these results are still to be stored, and have not been dropped. */
    boolean keeps(PartitionResults those) {
        return results == those && !ended;
    }

    void committed(Uuid ofTopic, Progress progress) {
        if (topicId.equals(ofTopic)) {
            restartPoint = progress;
            if (setback != null && progress.position().offset() > setback.throughOffset()) {
                noteSetback(null);
            }
        }
    }

    private void noteSetback(@Nullable Setback latest) {
        setback = latest;
        results.setSetback(latest);
    }

    /** Drops all results that are not stored, and has their records delivered again. */
    void restartFromLastCommit(String why) {
        Progress point = restartPoint;
        if (ended) {
            return;
        }
        LOG.warn("[{}] The records of {} since its last commit are delivered again: {}", context.id(), partition, why);
        Setback latest = Setback.after(setback, context.clock().nanos(), results.highestTriedOffset(), why);
        results.close();
        results = member.newResults();
        noteSetback(latest);
        if (point != null) {
            discardWork();
            cut = null;
            failUsersSeek(partition + " has gone back to its last commit: " + why);
            seek.forget();
            if (leaving == null) {
                seek.send(point.position(), feed -> begin(feed, point.marks()));
            }
        }
    }

    /** The engine has opened a feed for the partition. */
    void onFeed(PartitionFeed feed) {
        PartitionFeed.Start start = feed.start();
        boolean sameTopic = topicId.equals(Uuid.ZERO_UUID) || topicId.equals(feed.topicId());
        topicId = feed.topicId();
        if (!sameTopic || start.origin() == PartitionFeed.Origin.NEW_TOPIC) {
            startOver(feed);
        } else if (start.origin() == PartitionFeed.Origin.SEEK) {
            seek.offer(feed);
        } else if (current == null && cut == null && seek.isPending()) {
            // The seek that is on its way will replace this feed.
            feed.setPaused(true);
        } else {
            followEngine(feed);
        }
    }

    /** The topic was created anew, so no offset that was known or asked for means anything. */
    private void startOver(PartitionFeed feed) {
        noteSetback(null);
        restartPoint = null;

        discardWork();
        cut = null;
        failUsersSeek(partition + " has been deleted and created again");
        if (seek.isPending() || feed.start().origin() != PartitionFeed.Origin.NEW_TOPIC) {
            seek.send(new Position(0, Position.NO_EPOCH), answer -> begin(answer, null));
        } else {
            begin(feed, null);
        }
    }

    private void followEngine(PartitionFeed feed) {
        long offset = feed.start().position().offset();
        PartitionWork work = work();
        if (work == null && cut == null) {
            context.tallies().add(Tally.EXPIRED, feed.start().skipped());
            begin(feed, storedMarks(feed));
        } else if (feed.start().origin() == PartitionFeed.Origin.RESET
                && work != null
                && offset >= work.feed().cursor().offset()) {
            work.skipTo(feed);
            member.commitSoon();
        } else {
            feed.setPaused(true);
            restartBelow(feed.start().position());
        }
    }

    private @Nullable Marks storedMarks(PartitionFeed feed) {
        PartitionFeed.Start start = feed.start();
        Marks marks = CommitMetadata.decode(
                start.metadata(), feed.topicId(), start.position().offset());
        if (marks == null && !start.metadata().isEmpty()) {
            LOG.info(
                    "[{}] The commit metadata of {} is foreign or does not fit, so all from offset {} on is delivered",
                    context.id(),
                    partition,
                    start.position().offset());
        }
        return marks;
    }

    /** What was left unfinished below the cut is still in the log, and must be read again. */
    private void restartBelow(Position position) {
        Cut earlier = cut;
        Cut latest = earlier == null
                ? new Cut(requireNonNull(work()), position)
                : new Cut(earlier.work(), position.offset() < earlier.at().offset() ? position : earlier.at());
        cut = latest;
        failUsersSeek("The log of " + partition + " was cut before the seek was committed");
        discardWork();
        seek.forget();
        services.earlierCalls().ended(partition).thenRun(() -> {
            if (cut == latest && leaving == null) {
                Progress progress = latest.work().progress();
                if (progress.position().offset() < latest.at().offset()) {
                    seek.send(
                            progress.position(),
                            feed -> begin(
                                    feed, progress.marks().below(latest.at().offset())));
                } else {
                    seek.send(latest.at(), feed -> begin(feed, null));
                }
            }
        });
    }

    /** Drops the queued records and moves the partition. The future completes when the new position is committed. */
    CompletableFuture<Void> seekTo(long offset) {
        if (leaving != null) {
            return CompletableFuture.failedFuture(new IllegalStateException(partition + " is being handed over"));
        }
        discardWork();
        cut = null;
        failUsersSeek("A later seek of " + partition + " has replaced this one");
        CompletableFuture<Void> committed = new CompletableFuture<>();
        usersSeek = committed;
        noteSetback(null);
        seek.send(new Position(offset, Position.NO_EPOCH), feed -> {
            begin(feed, null);
            requireNonNull(current).firstStored().thenRun(() -> committed.complete(null));
        });
        return committed;
    }

    private void failUsersSeek(String why) {
        if (usersSeek != null) {
            usersSeek.completeExceptionally(new IllegalStateException(why));
            usersSeek = null;
        }
    }

    private void discardWork() {
        PartitionWork work = work();
        current = null;
        if (work != null) {
            services.earlierCalls().discard(List.of(work), handOverWait, true);
        }
    }

    private void begin(PartitionFeed feed, @Nullable Marks marks) {
        cut = null;
        WorkOwner owner = new WorkOwner();
        PartitionWork work = member.newWork(feed, marks, owner, results);
        StoredProgress progress = new StoredProgress(work);
        owner.work = work;
        current = progress;
        Progress start = work.progress();
        restartPoint = restartPoint == null ? start : restartPoint;
        if (feed.start().origin() == PartitionFeed.Origin.COMMITTED) {

            progress.confirm(
                    start.toCommit(feed.topicId(), context.metadataLimit().chars()));
        } else {
            // The starting position is committed at once. Otherwise the next owner would reset to a later "latest", or
            // undo a seek.
            work.recommit();
            member.commitSoon();
        }
        if (leaving == null) {
            // A seek is committed before it has results, so that going back to the last commit cannot undo it.
            boolean awaitsCommit = context.writesWithProgress() && feed.start().origin() == PartitionFeed.Origin.SEEK;
            CompletableFuture.allOf(
                            announced,
                            services.earlierCalls().ended(partition),
                            awaitsCommit ? progress.firstStored() : announced,
                            rested())
                    .thenRun(work::open);
            member.begun(this);
        } else {
            work.retire();
        }
    }

    private CompletableFuture<Void> rested() {
        return setback == null
                ? CompletableFuture.completedFuture(null)
                : services.waits()
                        .atMost(new CompletableFuture<>(), setback.pause().toNanos());
    }

    /** Brings the requests of one stretch of work to the control thread, and drops them once that work has ended. */
    private final class WorkOwner implements PartitionOwner {

        private @Nullable PartitionWork work;

        @Override
        public void readFrom(Position position) {
            whileCurrent(() -> {
                if (leaving == null) {
                    seek.send(position, requireNonNull(work)::continueAt);
                }
            });
        }

        @Override
        public void findLogStart(long abandoned) {
            // If the look-up fails, the work reads at the same offset again, and so comes back here.
            whileCurrent(() -> member.logStart(partition)
                    .whenCompleteAsync(
                            (start, error) ->
                                    requireNonNull(work).logStartsAt(abandoned, error == null ? start : abandoned),
                            context.control()));
        }

        @Override
        public void expired(long offsets) {
            context.tallies().add(Tally.EXPIRED, offsets);
        }

        @Override
        public void logWasCut(Position position) {
            whileCurrent(() -> restartBelow(position));
        }

        private void whileCurrent(Runnable step) {
            context.control().execute(() -> {
                if (work == work()) {
                    step.run();
                }
            });
        }
    }

    /** Notes that the rebalance listeners have been called, which lets the partition's work start. */
    void markAnnounced() {
        announced.complete(null);
    }

    /** Whether the rebalance listeners have been told of it, and so must hear of its end. */
    boolean wasTold() {
        return told;
    }

    void markTold() {
        told = true;
    }

    /** Stops new calls for this partition. The given future completes when its hand-over is done. */
    void beginLeaving(CompletableFuture<Void> left) {
        leaving = left;
        works(List.of(this)).forEach(PartitionWork::retire);
    }

    /** The future of this partition's hand-over, or null if none has begun. */
    @Nullable
    CompletableFuture<Void> leaving() {
        return leaving;
    }

    CompletableFuture<Void> positionSettled() {
        return seek.settled();
    }

    /** The member owns it no longer. */
    void end() {
        ended = true;
        results.close();
        seek.forget();
        failUsersSeek(partition + " was handed over before the seek was committed");
        works(List.of(this)).stream().filter(work -> work.busy() == 0).forEach(work -> work.close(false));
    }
}
