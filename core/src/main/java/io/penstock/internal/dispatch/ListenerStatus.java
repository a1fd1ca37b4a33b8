package io.penstock.internal.dispatch;

import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import io.penstock.internal.support.Standstill;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one listener. It holds no payloads or keys, beyond what a listener puts into its exceptions' messages.
 *
 * @param deathCause why the state is {@link State#DEAD}
 * @param paused whether a user has paused the whole listener
 * @param problems what is being retried right now: the members' problems, corrupt batches, dead letters not sent
 * @param warnings what is going to go wrong unless somebody acts, such as retention overtaking a stuck record
 * @param standstills what the engines have not been able to read for the stall timeout. Each is among the problems too
 * @param members one for each consumer; empty unless running or stopping
 * @param bufferedBytes fetched bytes, decoded bytes and waiting results together
 * @param workers how many calls may run at once: the number of consumers in thread-per-consumer
 * @param unfinishedRecords decoded and not yet finished
 * @param waitingResults results and transactional dead letters that the broker has not stored yet
 * @param rateLimit records a second, or 0 for no limit
 */
public record ListenerStatus(
        State state,
        @Nullable ErrorSummary deathCause,
        boolean paused,
        boolean breakerOpen,
        List<String> problems,
        List<String> warnings,
        List<Standstill> standstills,
        List<Member> members,
        List<Partition> partitions,
        long bufferedBytes,
        int workers,
        int busyWorkers,
        long unfinishedRecords,
        long waitingResults,
        double rateLimit) {

    /** Where a listener is in its life. A stopped or dead one can be started again. */
    public enum State {
        STOPPED,
        RUNNING,
        STOPPING,
        DEAD
    }

    /** Why a partition's records are not being taken. */
    public enum PauseReason {
        USER,
        /** Its share of {@code max-buffered-bytes} is used up. */
        BUFFER_FULL,
        /** A record that waits for a retry, or for its dead letter, holds the partition. */
        RETRY,
        CIRCUIT_BREAKER,
        /** One more finished record might not fit into the commit's metadata. */
        TOO_FAR_AHEAD,
        CORRUPT_BATCH,
        /** Its results come faster than the broker stores them, and have filled their part of the buffer. */
        RESULTS_WAITING,
        /** It is being assigned, moved by a seek, or handed over. */
        REBALANCE
    }

    /**
     * One group member.
     *
     * @param consumedByTopic how many records it has decoded
     */
    public record Member(String clientId, EngineStatus engine, Map<String, Long> consumedByTopic) {}

    /**
     * One owned partition. Offsets are -1 while unknown.
     *
     * @param clientId of the member that owns it
     * @param committed the last offset that the broker has confirmed
     * @param finished everything below this offset is finished
     * @param lag offsets not yet decoded plus unfinished records, or -1 while the end is unknown
     * @param oldest the unfinished record with the lowest offset
     * @param parkedKeys how many of its keys leave their records in the log, because they are stuck or catching up
     */
    public record Partition(
            TopicPartition partition,
            String clientId,
            long committed,
            long finished,
            long start,
            long end,
            long lag,
            @Nullable PauseReason pauseReason,
            @Nullable Unfinished oldest,
            boolean stalled,
            int parkedKeys) {

        public Partition asStalled() {
            return new Partition(
                    partition, clientId, committed, finished, start, end, lag, pauseReason, oldest, true, parkedKeys);
        }
    }

    /**
     * An unfinished record.
     *
     * @param age since the record's timestamp
     * @param sinceFirstAttempt zero if it has not been tried
     * @param attempts those begun so far
     */
    public record Unfinished(
            long offset,
            Duration age,
            Duration sinceFirstAttempt,
            int attempts,
            @Nullable ErrorSummary lastError) {}

    /** An exception's class name, and its message cut to one short line. */
    public record ErrorSummary(String type, String message) {

        private static final int MAX_LENGTH = 500;

        public static ErrorSummary of(Throwable error) {
            return new ErrorSummary(error.getClass().getName(), OneLine.of(Causes.message(error), MAX_LENGTH));
        }

        @Override
        public String toString() {
            return message.isEmpty() ? type : type + ": " + message;
        }
    }

    public boolean stalled() {
        return !standstills.isEmpty() || partitions.stream().anyMatch(Partition::stalled);
    }

    /** False when a member can reach no broker. */
    public boolean reachable() {
        return members.stream().allMatch(member -> member.engine().reachable());
    }
}
