package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.listener.Ordering;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * What all of a listener's partition queues have in common.
 *
 * @param metadataChars how much commit metadata the broker accepts
 * @param wholeMarks whether a commit must store all marks
 * @param publishes whether calls have results
 * @param inheritedWait makes the wait for a retry that the previous owner has stored
 */
public record QueueSettings(
        Ordering ordering,
        Clock clock,
        IntSupplier metadataChars,
        boolean wholeMarks,
        boolean publishes,
        Function<Marks.Retry, RecordHistory.Wait> inheritedWait) {}
