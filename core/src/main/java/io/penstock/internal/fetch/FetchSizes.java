package io.penstock.internal.fetch;

import io.penstock.internal.support.JvmMemory;
import io.penstock.internal.wire.BufferPool;

/**
 * How much to ask for, so that several responses fit the budget at once, and every partition can have data at once.
 *
 * @param brokers how many are fetched from
 * @param partitions how many are owned
 * @param busyPartitions how many of those have unread or unfetched records
 * @param fixedPartitionBytes the size that the user has set for a partition, or -1 to give each its share
 */
record FetchSizes(
        long budget, int brokers, int partitions, int busyPartitions, int fixedPartitionBytes, int largestBatch) {

    private static final int RESPONSE_HEADER_BYTES = 1024;
    private static final int PARTITION_HEADER_BYTES = 128;
    private static final int MOST_RESPONSE_BYTES = 16 << 20;
    private static final int LEAST_PARTITION_BYTES = 64 * 1024;

    /** The last batch is usually cut off and sent again, so few batches mean much waste. */
    private static final int BATCHES_PER_PARTITION = 16;

    /** The most bytes that one response may take, headers included. */
    int responseBytes() {
        // Idle brokers keep their reservations during long polls, so together they get only half.
        long share = Math.min(budget / Math.max(8, 2L * brokers), JvmMemory.LIMITS.largestBatch());
        return (int) Long.highestOneBit(Math.max(2 * RESPONSE_HEADER_BYTES, Math.min(share, MOST_RESPONSE_BYTES)));
    }

    /** The most for one partition in one response. An idle one's rarely changes, since the session must be told. */
    int partitionBytes(boolean backlog) {
        if (fixedPartitionBytes >= 0) {
            return fixedPartitionBytes;
        }
        long wanted =
                Math.max(share(backlog ? busyPartitions : partitions), (long) BATCHES_PER_PARTITION * largestBatch);
        return (int) Math.max(LEAST_PARTITION_BYTES, Long.highestOneBit(Math.min(responseBytes(), wanted)));
    }

    /** A feed that holds this much is left out of fetches. */
    long queueBytes() {
        return Math.max(share(busyPartitions), Math.min(budget / 4, partitionBytes(true) / 2));
    }

    private long share(int among) {
        return Math.max(1, budget / 4 / Math.max(1, among));
    }

    /** The room to reserve for a fetch of so many partitions. */
    long reservation(int count) {
        return BufferPool.capacityFor(
                Math.min(responseBytes(), (long) count * partitionBytes(true) + headerBytes(count)));
    }

    /** The record bytes that fit the reservation. */
    int recordBytes(int count) {
        long room = reservation(count);
        return (int) (room - Math.min(room / 2, headerBytes(count)));
    }

    private static long headerBytes(int count) {
        return RESPONSE_HEADER_BYTES + (long) count * PARTITION_HEADER_BYTES;
    }
}
