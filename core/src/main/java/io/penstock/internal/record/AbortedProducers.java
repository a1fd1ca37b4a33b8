package io.penstock.internal.record;

import io.penstock.internal.subscription.FetchedBatches;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.jspecify.annotations.Nullable;

/** Follows which producers are inside an aborted transaction, through one response. Owned by whoever has taken it. */
final class AbortedProducers {

    private final PriorityQueue<AbortedTransaction> ahead =
            new PriorityQueue<>(Comparator.comparingLong(AbortedTransaction::firstOffset));
    private final Set<Long> aborting = new HashSet<>();

    private AbortedProducers(List<AbortedTransaction> transactions) {
        ahead.addAll(transactions);
    }

    /** Null if the response lists no aborted transaction. */
    static @Nullable AbortedProducers of(FetchedBatches batches) {
        if (batches.abortedTransactions().isEmpty()) {
            return null;
        }
        if (batches.readerState() instanceof AbortedProducers known) {
            return known;
        }
        AbortedProducers producers = new AbortedProducers(batches.abortedTransactions());
        batches.readerState(producers);
        return producers;
    }

    /** Batches must be asked about in order; asking twice about one is harmless. */
    boolean covers(BatchHeader batch) {
        while (!ahead.isEmpty() && ahead.element().firstOffset() < batch.nextOffset()) {
            aborting.add(ahead.remove().producerId());
        }
        return batch.isTransactional() && aborting.contains(batch.producerId);
    }

    void endTransaction(long producerId) {
        aborting.remove(producerId);
    }
}
