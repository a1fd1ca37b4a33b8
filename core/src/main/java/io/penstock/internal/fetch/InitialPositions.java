package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives each partition that has no feed a position: the committed offset, or else a reset. Owned by the engine thread. */
public final class InitialPositions {

    /** Where committed offsets come from. It tries until the future is complete or cancelled. */
    public interface Committed {
        CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> fetch(Set<TopicPartition> partitions);
    }

    private record Lookup(Map<OwnedPartition, Integer> tokens, CompletableFuture<?> result) {}

    private static final Logger LOG = LoggerFactory.getLogger(InitialPositions.class);

    private static final long WAIT_FOR_SECOND_BROKER_MS = 2_000;

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final MetadataUpdater metadata;
    private final OffsetLookup offsets;
    private final ResetPolicy resets;
    private final @Nullable Committed committed;
    private final List<Lookup> lookups = new ArrayList<>();
    private long trustedAt = LoopClock.NEVER;

    public InitialPositions(
            StepContext context,
            SubscriptionState subscriptions,
            MetadataUpdater metadata,
            OffsetLookup offsets,
            ResetPolicy resets,
            @Nullable Committed committed) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.metadata = metadata;
        this.offsets = offsets;
        this.resets = resets;
        this.committed = committed;
    }

    public void step() {
        lookups.removeIf(lookup ->
                lookup.result().isDone() || (isStale(lookup) && lookup.result().cancel(false)));
        List<OwnedPartition> fresh = new ArrayList<>();
        for (OwnedPartition state : subscriptions.owned()) {
            if (state.feed() != null || state.isRevoking() || !state.isReady()) {
                continue;
            }
            OwnedPartition.Reset reset = state.reset();
            if (reset != null) {
                if (isViewTrusted()) {
                    resolve(state, reset);
                }
            } else if (metadata.view().leader(state.partition()) == null) {
                // The topic id that the committed offset will be taken to belong to is not known yet.
                metadata.refresh();
            } else if (!state.awaitsCaller()) {
                fresh.add(state);
            }
        }
        // An id from before the topic was created anew would later void the new topic's committed offset.
        Stream<String> topics = fresh.stream().map(state -> state.partition().topic());
        if (!fresh.isEmpty()
                && isViewTrusted()
                && metadata.idCheck().confirms(metadata.view().brokers().any(), topics)) {
            loadCommitted(fresh);
        }
    }

    /**
     * The first broker to answer may be one that lags, and name a topic, a leader or a coordinator that has been replaced.
     * So the first positions wait for a second broker, though not for one that cannot be reached.
     */
    private boolean isViewTrusted() {
        if (metadata.view().version() > 0) {
            trustedAt = Math.min(trustedAt, context.clock().now() + WAIT_FOR_SECOND_BROKER_MS);
        }
        return context.clock().reached(trustedAt) || metadata.isConfirmed(0);
    }

    private static boolean isStale(Lookup lookup) {
        return lookup.tokens().entrySet().stream()
                .anyMatch(entry -> !entry.getKey().isCurrent(entry.getValue()));
    }

    /** Hands the result to those of the partitions that have not been moved or revoked meanwhile. */
    private <T> void await(
            List<OwnedPartition> states, CompletableFuture<T> result, BiConsumer<List<OwnedPartition>, T> then) {
        Map<OwnedPartition, Integer> tokens = new HashMap<>();
        states.forEach(state -> tokens.put(state, state.beginRequest()));
        lookups.add(new Lookup(tokens, result));
        BiConsumer<T, Throwable> onOutcome = (value, error) -> {
            List<OwnedPartition> current = states.stream()
                    .filter(state -> state.endRequest(requireNonNull(tokens.get(state))))
                    .toList();
            if (current.isEmpty()) {
                return;
            }
            if (error == null) {
                then.accept(current, value);
            } else if (error instanceof KafkaException refusal) {
                current.forEach(state -> state.backoff().fail());
                context.problems().raise(current.get(0).subject(), refusal);
            }
        };
        // Through the mailbox, so that it runs between steps and an exception in it is not swallowed by the future.
        result.whenComplete((value, error) -> context.mailbox().execute(() -> onOutcome.accept(value, error)));
    }

    private void loadCommitted(List<OwnedPartition> states) {
        if (committed == null) {
            resets.noOffset(states);
            return;
        }
        Set<TopicPartition> partitions =
                states.stream().map(OwnedPartition::partition).collect(Collectors.toSet());
        await(states, committed.fetch(partitions), (current, found) -> {
            List<OwnedPartition> without = new ArrayList<>();
            for (OwnedPartition state : current) {
                OffsetAndMetadata offset = found.get(state.partition());
                if (offset == null) {
                    without.add(state);
                } else {
                    Position position =
                            new Position(offset.offset(), offset.leaderEpoch().orElse(Position.NO_EPOCH));
                    subscriptions.open(
                            state,
                            new PartitionFeed.Start(position, PartitionFeed.Origin.COMMITTED, offset.metadata(), 0));
                }
            }
            resets.noOffset(without);
        });
    }

    private void resolve(OwnedPartition state, OwnedPartition.Reset reset) {
        await(List.of(state), offsets.find(state.partition(), reset.timestamp()), (current, found) -> {
            if (found.isEmpty()) {
                afterLastRecord(state, reset);
                return;
            }
            long offset = found.get().offset();
            long skipped = reset.abandoned() < 0 ? 0 : Math.max(0, offset - reset.abandoned());
            if (reset.abandoned() >= 0) {
                LOG.warn(
                        "[{}] Offset {} is not in {} any more; going on at {}, which skips {} offsets",
                        context.clientId(),
                        reset.abandoned(),
                        state.partition(),
                        offset,
                        skipped);
            }
            subscriptions.open(
                    state,
                    new PartitionFeed.Start(new Position(offset, Position.NO_EPOCH), reset.origin(), "", skipped));
        });
    }

    /** No record is that new, so the end it is; but one may arrive before the end is known, hence the second look. */
    private void afterLastRecord(OwnedPartition state, OwnedPartition.Reset reset) {
        await(
                List.of(state),
                offsets.find(state.partition(), SubscriptionState.LATEST),
                (first, end) -> await(
                        first,
                        offsets.find(state.partition(), reset.timestamp()),
                        (second, found) -> subscriptions.open(
                                state,
                                new PartitionFeed.Start(
                                        new Position(
                                                found.orElseGet(end::orElseThrow)
                                                        .offset(),
                                                Position.NO_EPOCH),
                                        reset.origin()))));
    }
}
