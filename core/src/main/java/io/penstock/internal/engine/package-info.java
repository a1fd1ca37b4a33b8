/** The thread that drives the protocol steps, and the interface that callers use. */
@NullMarked
package io.penstock.internal.engine;

import org.jspecify.annotations.NullMarked;
