/**
 * One partition's records in memory: their states, their order, and the memory that they take. Nothing here has a thread,
 * a lock or a timer. All of it is guarded by the lock of the scheduler that the partition belongs to, and is told the time.
 */
@NullMarked
package io.penstock.internal.dispatch.queue;

import org.jspecify.annotations.NullMarked;
