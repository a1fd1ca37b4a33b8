package io.penstock.internal.dispatch;

import org.jspecify.annotations.Nullable;

/**
 * Receives timings of listener calls. While calls take more than 50 microseconds, each is timed. Shorter ones are timed in
 * groups of about 100 microseconds, which report their mean, so count and sum stay right. Several threads call it at once.
 */
@FunctionalInterface
public interface CallTimer {

    /**
     * One timed call, or group of calls.
     *
     * @param nanos for each call, until the listener returned, or until its stage completed
     * @param calls how many calls took that long
     * @param recordTimestamp of the call's first record, for the end-to-end delay; negative if it has none
     */
    void timed(long nanos, int calls, long recordTimestamp, @Nullable Throwable error);
}
