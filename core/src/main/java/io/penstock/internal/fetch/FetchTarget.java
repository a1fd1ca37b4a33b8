package io.penstock.internal.fetch;

import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** One partition of one fetch, as it stood when the request was made. */
record FetchTarget(
        OwnedPartition state,
        PartitionFeed feed,
        Uuid topicId,
        Position from,
        int leaderEpoch,
        int maxBytes,
        boolean fromFollower,
        int token) {

    TopicPartition partition() {
        return state.partition();
    }

    /** Whether both ask for the same data, in which case a fetch session need not send the partition again. */
    boolean asksTheSameAs(FetchTarget other) {
        return from.offset() == other.from.offset()
                && leaderEpoch == other.leaderEpoch
                && maxBytes == other.maxBytes
                && topicId.equals(other.topicId);
    }

    boolean broughtNothing() {
        return feed.cursor().offset() <= from.offset();
    }

    /** As is an offset that was committed within a transaction that is still open, under read_committed. */
    boolean isBeyondTheEnd() {
        return feed.endOffset() >= 0 && feed.endOffset() < from.offset();
    }

    boolean hasBacklog() {
        return feed.endOffset() > from.offset();
    }
}
