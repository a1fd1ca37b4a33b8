/**
 * A record's way from its feed to the listener and to its end, for both dispatch models.
 *
 * <p>Each {@link io.penstock.internal.dispatch.schedule.Scheduler} has one lock, which guards all of its claims, chunks,
 * tasks and backlogs. It is taken once for a chunk or a run, not for a record, and is never held while decoding or while
 * user code runs.
 */
@NullMarked
package io.penstock.internal.dispatch.schedule;

import org.jspecify.annotations.NullMarked;
