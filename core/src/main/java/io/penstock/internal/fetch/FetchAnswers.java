package io.penstock.internal.fetch;

import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.KafkaClientsCompat;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Acts on each partition of a fetch response: queues its bytes, or reacts to its error. Owned by the engine thread. */
final class FetchAnswers {

    private final StepContext context;
    private final MetadataUpdater metadata;
    private final ResetPolicy resets;
    private final boolean committedOnly;
    private final long followerLeaseMs;
    private long turn;
    private final RecentBatchSizes recent = new RecentBatchSizes();

    FetchAnswers(StepContext context, MetadataUpdater metadata, ResetPolicy resets) {
        this.context = context;
        this.metadata = metadata;
        this.resets = resets;
        this.committedOnly = context.isolationLevel() == IsolationLevel.READ_COMMITTED;
        this.followerLeaseMs =
                Math.min(context.config().getLong(ConsumerConfig.METADATA_MAX_AGE_CONFIG), Integer.MAX_VALUE);
    }

    RecentBatchSizes recent() {
        return recent;
    }

    /**
     * Returns how many bytes were queued.
     *
     * @param owedABatch whether no earlier partition of the response had data, so that no size limit applied
     */
    int accept(FetchTarget target, FetchResponseData.PartitionData answer, FetchBudget.Hold hold, boolean owedABatch) {
        OwnedPartition state = target.state();
        Errors error = Errors.forCode(answer.errorCode());
        if (error != Errors.NONE) {
            state.backoff().fail();
            metadata.idCheck().doubt(target.partition().topic());
            react(target, answer, error);
            return 0;
        }
        boolean stable = committedOnly && answer.lastStableOffset() >= 0;
        long end = stable ? answer.lastStableOffset() : answer.highWatermark();
        target.feed().updateLogBounds(answer.logStartOffset(), end, answer.highWatermark());
        if (answer.preferredReadReplica() >= 0) {
            state.readFrom(answer.preferredReadReplica(), context.clock().now() + followerLeaseMs);
        }
        ByteBuffer bytes = KafkaClientsCompat.recordBytes(answer);
        BatchScan scan = BatchScan.of(bytes, target.from());
        if (scan.wholeBytes() == 0) {
            if (bytes.hasRemaining() && owedABatch) {
                state.backoff().fail();
                raise(
                        state,
                        new CorruptRecordException("The broker sent " + bytes.remaining() + " bytes of " + at(target)
                                + " that hold no whole record batch"));
            } else {
                context.problems().clear(state.subject());
            }
            return 0;
        }
        if (scan.unreadable()) {
            state.markUnreadable();
        } else if (scan.end().offset() == target.from().offset()) {
            // The response has no record beyond the fetch position. A damaged header can look the same, and the decoder
            // reports that.
            state.backoff().fail();
            context.problems().report(state.subject(), "The broker sent only earlier records for " + at(target));
        } else {
            state.backoff().reset();
            context.problems().clear(state.subject());
        }
        state.served(++turn);
        recent.add(scan, target.from());
        hold.share(scan.wholeBytes());
        List<FetchResponseData.AbortedTransaction> aborted =
                committedOnly && answer.abortedTransactions() != null ? answer.abortedTransactions() : List.of();
        ByteBuffer whole = bytes.slice(bytes.position(), scan.wholeBytes());
        target.feed().append(new FetchedBatches(whole, target.from(), aborted, hold), scan.end());
        return scan.wholeBytes();
    }

    private void react(FetchTarget target, FetchResponseData.PartitionData answer, Errors error) {
        OwnedPartition state = target.state();
        switch (error) {
            case NOT_LEADER_OR_FOLLOWER, FENCED_LEADER_EPOCH -> {
                FetchResponseData.LeaderIdAndEpoch hint = answer.currentLeader();
                if (metadata.view().hint(target.partition(), hint.leaderId(), hint.leaderEpoch())) {
                    state.backoff().reset();
                }
                lookAgain(target, error);
            }
            case REPLICA_NOT_AVAILABLE,
                    KAFKA_STORAGE_ERROR,
                    OFFSET_NOT_AVAILABLE,
                    UNKNOWN_TOPIC_OR_PARTITION,
                    UNKNOWN_TOPIC_ID,
                    INCONSISTENT_TOPIC_ID,
                    LEADER_NOT_AVAILABLE -> lookAgain(target, error);
            case OFFSET_OUT_OF_RANGE -> {
                if (target.fromFollower()) {
                    state.readFromLeader();
                } else {
                    resets.outOfRange(state, target.from(), target.leaderEpoch());
                }
            }
            case TOPIC_AUTHORIZATION_FAILED ->
                raise(
                        state,
                        new TopicAuthorizationException(
                                Set.of(target.partition().topic())));
            case CORRUPT_MESSAGE, UNSUPPORTED_COMPRESSION_TYPE ->
                raise(state, error.exception("The broker cannot serve " + at(target) + ": " + error.message()));
            default -> report(target, error);
        }
    }

    private void lookAgain(FetchTarget target, Errors error) {
        target.state().readFromLeader();
        metadata.refresh();
        // Leaders move in every rolling restart; only a partition that stays unreadable is news.
        if (target.state().backoff().isAtItsLongest()) {
            report(target, error);
        }
    }

    private void report(FetchTarget target, Errors error) {
        context.problems().report(target.state().subject(), "Fetching " + at(target) + " failed with " + error);
    }

    private void raise(OwnedPartition state, KafkaException error) {
        context.problems().raise(state.subject(), error);
    }

    private static String at(FetchTarget target) {
        return target.partition() + " at offset " + target.from().offset();
    }
}
