package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.PartitionResults;
import io.penstock.internal.dispatch.produce.SendOutcome;
import io.penstock.internal.dispatch.produce.TransactionSender;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.Causes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Stores progress, results and dead letters together, one transaction at a time, while calls go on. Results stay in their
 * outboxes until they are committed, so after an abort they are sent again without another call.
 */
final class TransactionCommits implements ProgressStore {

    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(10);
    private static final String FAILURE = "A transaction could not be committed, and is tried again";

    private final DispatchContext context;
    private final Supplier<Engine> engine;
    private final Collection<PartitionAssignment> assignments;
    private final TransactionSender sender;
    private final Rounds rounds;

    private final Alarm atOnce;

    /** The transaction whose commit got no clear answer. No other begins before its outcome is known. */
    private @Nullable Transaction inDoubt;

    private record Sealed(CommitEntry entry, List<ProducerRecord<byte[], byte[]>> results) {}

    private record Transaction(List<CommitEntry> entries, Shipment shipment) {

        static Transaction of(List<Sealed> parts) {
            Shipment shipment = new Shipment();
            parts.forEach(part -> shipment.add(part.entry().assignment(), part.results()));
            return new Transaction(parts.stream().map(Sealed::entry).toList(), shipment);
        }

        Map<TopicPartition, OffsetAndMetadata> offsets() {
            return entries.stream()
                    .collect(Collectors.toMap(entry -> entry.feed().partition(), CommitEntry::offset));
        }
    }

    /** The collection is a live view of the member's assignments. */
    TransactionCommits(
            DispatchContext context,
            Supplier<Engine> engine,
            Collection<PartitionAssignment> assignments,
            TransactionSender sender) {
        this.context = context;
        this.engine = engine;
        this.assignments = assignments;
        this.sender = sender;
        rounds = new Rounds(context, this::round);

        atOnce = new Alarm(context.control(), Duration.ZERO, rounds::next);
    }

    @Override
    public void start() {
        sender.prepare();
    }

    @Override
    public CompletableFuture<Void> storeChanges() {
        return rounds.next();
    }

    @Override
    public CompletableFuture<Void> storeLast(List<PartitionAssignment> leaving, Duration timeout) {
        return rounds.nextUnlessFailing();
    }

    /**
     * A member may get a partition back, or stay in its group, under the same epoch, which would let an old transaction
     * through. Once the round has ended, its offsets are either void or pending, and a new owner waits for pending ones.
     */
    @Override
    public CompletableFuture<?> quiet() {
        return rounds.current();
    }

    @Override
    public CompletableFuture<Void> confirmGiveUp(PartitionAssignment assignment) {
        PartitionResults results = assignment.results();
        return rounds.nextUnlessFailing().thenRun(() -> {
            if (!assignment.keeps(results)) {
                throw new IllegalStateException(assignment.partition()
                        + " was handed over or went back to its last commit, so the record may come again");
            }
        });
    }

    /** Results come with progress, whose commit takes them along. */
    @Override
    public void resultsWait(boolean plenty) {
        if (plenty) {
            atOnce.set();
        }
    }

    @Override
    public CompletableFuture<Boolean> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
        return CompletableFuture.completedFuture(false);
    }

    private CompletableFuture<@Nullable String> round() {
        Transaction doubtful = inDoubt;
        if (doubtful == null) {
            return transact();
        }
        return resolve(doubtful)
                .thenCompose(problem -> problem == null ? transact() : CompletableFuture.completedFuture(problem));
    }

    private CompletableFuture<@Nullable String> transact() {
        List<Sealed> parts = new ArrayList<>();
        assignments.forEach(assignment -> seal(assignment, parts));
        if (parts.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        // The coordinator checks the generation and not the partitions, so both must be from one moment.
        return engine.get()
                .ownership(parts.stream().map(part -> part.entry().feed()).toList())
                .handleAsync(
                        (ownership, error) -> error == null ? commit(parts, ownership) : notBegun(parts, error),
                        context.control())
                .thenCompose(ended -> ended);
    }

    /** A partition whose position is not settled keeps its results, since no offset could go with them. */
    private void seal(PartitionAssignment assignment, List<Sealed> parts) {
        StoredProgress stored = assignment.current();
        PartitionResults results = assignment.results();
        if (stored == null
                || !stored.work().feed().isOpen()
                || (results.isSettled() && !stored.work().isUncommitted())) {
            return;
        }
        PartitionFeed feed = stored.work().feed();
        PartitionResults.Sealed sealed = results.sealWith(stored.work());
        OffsetAndMetadata offset = sealed.progress()
                .toWholeCommit(feed.topicId(), context.metadataLimit().chars());
        if (sealed.results().isEmpty() && stored.isStored(offset)) {
            results.stored();
        } else {
            parts.add(new Sealed(
                    new CommitEntry(assignment, results, stored, feed, sealed.progress(), offset), sealed.results()));
        }
    }

    private CompletableFuture<@Nullable String> notBegun(List<Sealed> parts, Throwable error) {
        return CompletableFuture.completedFuture(
                end(Transaction.of(parts), new SendOutcome.NotBegun(Causes.unwrap(error))));
    }

    private CompletableFuture<@Nullable String> commit(List<Sealed> parts, Engine.Ownership ownership) {
        Transaction transaction = Transaction.of(parts.stream()
                .filter(part -> part.entry().isLive()
                        && ownership.feeds().contains(part.entry().feed()))
                .toList());
        if (transaction.entries().isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return sender.commit(transaction.shipment().results(), transaction.offsets(), ownership.member())
                .thenApplyAsync(outcome -> end(transaction, outcome), context.control());
    }

    private @Nullable String end(Transaction transaction, SendOutcome outcome) {
        inDoubt = outcome instanceof SendOutcome.Unknown ? transaction : null;
        if (outcome instanceof SendOutcome.Stored) {
            context.tallies().add(Tally.TRANSACTIONS, 1);
        } else if (outcome instanceof SendOutcome.Failed || outcome instanceof SendOutcome.Refused) {
            context.tallies().add(Tally.ABORTS, 1);
        }
        String problem = transaction.shipment().end(outcome, FAILURE);
        if (problem == null) {
            transaction.entries().forEach(CommitEntry::confirm);
        } else if (ProgressStore.isTooLarge(outcome.cause())) {
            shrinkMarks(transaction.entries());
        }
        return problem;
    }

    /** Marks that were cut would repeat results. So the work behind the longest is done again, less far out of order. */
    private void shrinkMarks(List<CommitEntry> entries) {
        int longest = CommitEntry.longestMetadata(entries);
        context.metadataLimit().refused(longest);
        entries.stream()
                .filter(entry -> entry.offset().metadata().length() == longest)
                .forEach(entry -> entry.assignment().restartFromLastCommit("the broker refused its commit metadata"));
    }

    /** Completes with null once the outcome is known. */
    private CompletableFuture<@Nullable String> resolve(Transaction transaction) {
        List<CommitEntry> live =
                transaction.entries().stream().filter(CommitEntry::isLive).toList();
        Set<TopicPartition> partitions =
                live.stream().map(entry -> entry.feed().partition()).collect(Collectors.toSet());
        return sender.settle()
                .thenCompose(settled -> {
                    Throwable error = settled.cause();
                    if (error != null) {
                        return CompletableFuture.<Map<TopicPartition, OffsetAndMetadata>>failedFuture(error);
                    }
                    return partitions.isEmpty()
                            ? CompletableFuture.completedFuture(Map.<TopicPartition, OffsetAndMetadata>of())
                            : engine.get().committed(partitions, LOOKUP_TIMEOUT);
                })
                .handleAsync(
                        (found, error) -> {
                            if (error != null) {
                                return end(transaction, new SendOutcome.Unknown(Causes.unwrap(error)));
                            }
                            boolean committed =
                                    !live.isEmpty() && live.stream().allMatch(entry -> entry.isShownBy(found));
                            end(
                                    transaction,
                                    committed
                                            ? new SendOutcome.Stored()
                                            : new SendOutcome.Failed(
                                                    new KafkaException("The broker has aborted it"), Set.of()));
                            return null;
                        },
                        context.control());
    }
}
