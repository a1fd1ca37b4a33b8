package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.queue.PartitionQueue;
import io.penstock.internal.dispatch.queue.QueuedRecord;

/** A record together with the queue that it belongs to, since one call may have records of several partitions. */
public record Delivery(PartitionQueue queue, QueuedRecord record) {}
