/** Time, chance and timers, as interfaces, so that a simulation can stand in for them. */
@NullMarked
package io.penstock.internal.dispatch.time;

import org.jspecify.annotations.NullMarked;
