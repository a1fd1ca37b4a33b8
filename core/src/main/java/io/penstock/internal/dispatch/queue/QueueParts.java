package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.OffsetTracker;

/** The parts of a {@link PartitionQueue} that only this package may change. */
record QueueParts(
        OffsetTracker tracker,
        MemoryBudget.Account account,
        HeldChunks held,
        UnroutedRecords unrouted,
        RecordOrder order) {}
