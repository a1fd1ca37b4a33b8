package io.penstock.internal.fetch;

import io.penstock.internal.subscription.Position;

/** What fetched data has looked like lately, for sizing the next fetches. Owned by the engine thread. */
final class RecentBatchSizes {

    private static final double MEMORY = 0.98;

    private double bytes;
    private double offsets;
    private double largestBatch;

    void add(BatchScan scan, Position from) {
        bytes = bytes * MEMORY + scan.wholeBytes();
        offsets = offsets * MEMORY + (double) (scan.end().offset() - from.offset());
        largestBatch = Math.max(scan.largestBatch(), largestBatch * MEMORY);
    }

    int largestBatch() {
        return (int) largestBatch;
    }

    /** About how many bytes so many offsets take; zero while nothing is known. */
    double bytesFor(long offsetCount) {
        return offsets < 1 ? 0 : bytes / offsets * (double) offsetCount;
    }
}
