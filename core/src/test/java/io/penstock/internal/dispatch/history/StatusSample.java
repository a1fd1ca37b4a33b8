package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.ListenerStatus;

/**
 * What a running member's status said at one time.
 *
 * @param owned has one bit for each partition
 * @param alarmed whether it was stalled or could reach no broker
 */
record StatusSample(long at, int owned, boolean alarmed) {

    static StatusSample of(ListenerStatus status) {
        int owned = status.partitions().stream()
                .mapToInt(each -> 1 << each.partition().partition())
                .sum();
        return new StatusSample(System.nanoTime(), owned, status.stalled() || !status.reachable());
    }

    boolean owns(int partition) {
        return (owned & (1 << partition)) != 0;
    }
}
