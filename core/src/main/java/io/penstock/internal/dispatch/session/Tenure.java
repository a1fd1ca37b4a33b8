package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.schedule.Claim;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A member's time as the owner of one partition. Owned by the control thread; any thread may read its claim. */
final class Tenure {

    final TopicPartition partition;

    /** Completes when the rebalance listeners have had their say about where it starts. */
    final CompletableFuture<Void> announced = new CompletableFuture<>();

    /** Null while its position is unknown. */
    volatile @Nullable Claim claim;

    /** The claim that a cut in the log has ended, until the next one begins. */
    @Nullable
    Claim cutShort;

    /** Where the log of {@link #cutShort} was cut. */
    long cutAt = Long.MAX_VALUE;

    /** Whether the rebalance listeners have been told of it. */
    boolean told;

    /** Completes when it has ended; null until that is under way. */
    @Nullable
    CompletableFuture<Void> leaving;

    /** What the broker has stored for the present claim. */
    @Nullable
    OffsetAndMetadata confirmed;

    Tenure(TopicPartition partition) {
        this.partition = partition;
    }

    static Set<TopicPartition> partitions(Collection<Tenure> tenures) {
        return tenures.stream().map(tenure -> tenure.partition).collect(Collectors.toUnmodifiableSet());
    }

    static List<Claim> claims(Collection<Tenure> tenures) {
        return tenures.stream()
                .map(tenure -> tenure.claim)
                .filter(Objects::nonNull)
                .toList();
    }
}
