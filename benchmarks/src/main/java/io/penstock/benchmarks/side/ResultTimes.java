package io.penstock.benchmarks.side;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * By record number, when each record was sent and when its result became visible. The sending thread calls {@link
 * #sent} and the reading thread {@link #visible}; percentiles are taken after both have ended.
 */
final class ResultTimes {

    private final int[] keys;
    private final long[] sentNanos;
    private final long[] visibleNanos;

    ResultTimes(int records) {
        keys = new int[records];
        sentNanos = new long[records];
        visibleNanos = new long[records];
    }

    void sent(int number, int key, long nanos) {
        keys[number] = key;
        sentNanos[number] = nanos;
    }

    void visible(int number, long nanos) {
        visibleNanos[number] = nanos;
    }

    /**
     * The sorted latencies in this range of numbers, without slow calls and without records that were sent while a slow
     * call of their key had no visible result. Key order makes those wait on any side.
     */
    long[] ofOtherKeys(int from, int to) {
        Map<Integer, Long> heldUntil = new HashMap<>();
        LongStream.Builder latencies = LongStream.builder();
        for (int number = 0; number < to; number++) {
            Long held = heldUntil.get(keys[number]);
            if (PublishingListeners.slow(number)) {
                heldUntil.put(keys[number], visibleNanos[number]);
            } else if (number >= from && (held == null || sentNanos[number] - held >= 0)) {
                latencies.add(visibleNanos[number] - sentNanos[number]);
            }
        }
        return latencies.build().sorted().toArray();
    }
}
