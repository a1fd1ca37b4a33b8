package io.penstock.internal.dispatch.progress;

import io.penstock.internal.subscription.Position;
import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;

/**
 * What a commit says about one partition, taken at one moment.
 *
 * @param position everything below it is finished
 * @param marks what is known above it
 */
public record Progress(Position position, Marks marks) {

    /** Stores as many marks as fit, the lowest first. */
    public OffsetAndMetadata toCommit(Uuid topicId, int maxChars) {
        return with(CommitMetadata.encode(marks, topicId, maxChars));
    }

    /** Says of every record whether it is finished, even if that takes more characters. */
    public OffsetAndMetadata toWholeCommit(Uuid topicId, int maxChars) {
        return with(CommitMetadata.encodeWhole(marks, topicId, maxChars));
    }

    private OffsetAndMetadata with(String metadata) {
        return new OffsetAndMetadata(
                position.offset(), position.epoch() < 0 ? Optional.empty() : Optional.of(position.epoch()), metadata);
    }
}
