/** A listener's life from start to stop, its status, and the replay of its dead letters. */
@NullMarked
package io.penstock.internal.dispatch.runtime;

import org.jspecify.annotations.NullMarked;
