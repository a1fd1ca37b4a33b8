/**
 * The threads that decode records and call the listener, in both dispatch models.
 *
 * <p>Each {@link io.penstock.internal.dispatch.execute.Scheduler} has one lock, which guards its partitions' queues and all
 * else in this package, unless a class says otherwise. It is taken once for a chunk or a run of calls, not for a record, and
 * is never held while decoding or while user code runs.
 */
@NullMarked
package io.penstock.internal.dispatch.execute;

import org.jspecify.annotations.NullMarked;
