/** Turns fetched bytes into records, on the caller's thread. */
@NullMarked
package io.penstock.internal.record;

import org.jspecify.annotations.NullMarked;
