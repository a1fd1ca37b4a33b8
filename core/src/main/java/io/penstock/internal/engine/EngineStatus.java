package io.penstock.internal.engine;

import io.penstock.internal.support.Standstill;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one engine.
 *
 * @param reachable false once brokers have refused, or not answered, for a few seconds
 * @param problems what is being retried right now, each a sentence that names the cause and holds no secret
 * @param standstills what should be read and is not, the longest first. Empty for a caller that polls
 * @param member null without a group id
 * @param settled whether the member is in the group with no rebalance under way, or is assigned by hand
 * @param topics the subscribed topics; for a pattern, those that match now
 * @param bufferedBytes bytes held or reserved for fetching
 */
public record EngineStatus(
        boolean reachable,
        List<String> problems,
        List<Standstill> standstills,
        @Nullable String clusterId,
        @Nullable ConsumerGroupMetadata member,
        boolean settled,
        Set<String> topics,
        long bufferedBytes,
        Activity fetches,
        long fetchedBytes,
        Activity commits,
        Activity rebalances,
        Activity heartbeats) {

    /**
     * Totals for one kind of exchange.
     *
     * @param recentMeanMillis of the successes in the last 30 to 60 seconds, or NaN if there were none
     * @param recentMaxMillis likewise
     * @param millisSinceLast since the last success, or -1 if there has been none
     */
    public record Activity(
            long count,
            long failures,
            long totalMillis,
            double recentMeanMillis,
            double recentMaxMillis,
            long millisSinceLast) {}
}
