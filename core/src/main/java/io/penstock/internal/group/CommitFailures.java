package io.penstock.internal.group;

import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.protocol.Errors;

/** Why a commit was not made. The types and texts are KafkaConsumer's, because applications match on both. */
public final class CommitFailures {

    private static final String CANNOT_BE_COMPLETED = "Offset commit cannot be completed since the consumer ";

    private CommitFailures() {}

    public static CommitFailedException notAMember() {
        return new CommitFailedException(CANNOT_BE_COMPLETED + "is not part of an active group for auto partition "
                + "assignment; it is likely that the consumer was kicked out of the group.");
    }

    public static RebalanceInProgressException rebalancing() {
        return new RebalanceInProgressException(CANNOT_BE_COMPLETED + "group is executing a rebalance at the moment. "
                + "You can try completing the rebalance by calling poll() and then retry commit again");
    }

    /** The coordinator does not count the sender among the group's current members. */
    static CommitFailedException rejected(Errors error, MemberIdentity sentAs) {
        return sentAs.byEpoch() && error == Errors.UNKNOWN_MEMBER_ID
                ? new CommitFailedException("OffsetCommit failed with unknown member ID. " + error.message())
                : new CommitFailedException();
    }

    static CommitFailedException closingWithoutCoordinator() {
        return new CommitFailedException("Failed to commit offsets: Coordinator unknown and consumer is closing");
    }
}
