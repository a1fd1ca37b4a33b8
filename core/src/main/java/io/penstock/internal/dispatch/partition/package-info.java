/**
 * A member's partitions: their assignment, their positions, their commits and their hand-over. The listener's control
 * thread owns all state here, and every future completes on it, unless a class says otherwise.
 */
@NullMarked
package io.penstock.internal.dispatch.partition;

import org.jspecify.annotations.NullMarked;
