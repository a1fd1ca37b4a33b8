package io.penstock.internal.fetch;

import io.penstock.internal.wire.BufferPool;

/**
 * How much to ask for, so that several responses fit the budget at once and no partition can fill it.
 *
 * @param responseBytes the most for one response, headers included
 * @param partitionBytes the most for one partition in one response
 * @param queueBytes a feed that holds this much is left out of fetches
 */
record FetchSizes(int responseBytes, int partitionBytes, long queueBytes) {

    private static final int RESPONSE_HEADER_BYTES = 1024;
    private static final int PARTITION_HEADER_BYTES = 128;

    /**
     * @param fixedPartitionBytes whether the configured size for a partition is a limit, or may grow when there are
     *     few partitions
     */
    static FetchSizes of(
            long budget, int brokers, int partitions, int configuredPartitionBytes, boolean fixedPartitionBytes) {
        // Idle brokers keep their reservations during long polls, so together they get only half.
        long share = budget / Math.max(8, 2L * brokers);
        int response = (int) Long.highestOneBit(Math.max(2 * RESPONSE_HEADER_BYTES, Math.min(share, 16 << 20)));
        int partition = fixedPartitionBytes
                ? configuredPartitionBytes
                : Math.max(configuredPartitionBytes, response / Math.max(1, partitions));
        long queue = Math.max(1, Math.min(budget / 4, Math.max(2L * partition, budget / Math.max(4, 2L * partitions))));
        return new FetchSizes(response, partition, queue);
    }

    /** The room to reserve for a fetch of so many partitions. */
    long reservation(int partitions) {
        return BufferPool.capacityFor(
                Math.min(responseBytes, (long) partitions * partitionBytes + headerBytes(partitions)));
    }

    /** The record bytes that fit the reservation. */
    int recordBytes(int partitions) {
        long room = reservation(partitions);
        return (int) (room - Math.min(room / 2, headerBytes(partitions)));
    }

    private static long headerBytes(int partitions) {
        return RESPONSE_HEADER_BYTES + (long) partitions * PARTITION_HEADER_BYTES;
    }
}
