package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.PartitionResults;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.subscription.PartitionFeed;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * One partition's part of a commit or a transaction.
 *
 * @param results the outbox that has had the results of the records that it covers
 * @param feed shows, while it is open, that the member has owned the partition ever since
 */
record CommitEntry(
        PartitionAssignment assignment,
        PartitionResults results,
        StoredProgress stored,
        PartitionFeed feed,
        Progress progress,
        OffsetAndMetadata offset) {

    /** False once its results may have been dropped unsent. */
    boolean isLive() {
        return assignment.keeps(results);
    }

    /**
     * Whether the group's offsets say what this does. They may have said so before, after a seek or a cut in the log. The
     * results then belong to records that are gone or come again, so taking them for stored loses nothing.
     */
    boolean isShownBy(Map<TopicPartition, OffsetAndMetadata> committed) {
        OffsetAndMetadata found = committed.get(feed.partition());
        return found != null
                && found.offset() == offset.offset()
                && found.metadata().equals(offset.metadata());
    }

    void confirm() {
        assignment.committed(feed.topicId(), progress);
        stored.confirm(offset);
    }

    static int longestMetadata(List<CommitEntry> entries) {
        return entries.stream()
                .mapToInt(entry -> entry.offset().metadata().length())
                .max()
                .orElse(0);
    }
}
