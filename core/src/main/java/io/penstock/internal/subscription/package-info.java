/** What this consumer wants, what it owns, and the feeds that carry fetched bytes to its caller. */
@NullMarked
package io.penstock.internal.subscription;

import org.jspecify.annotations.NullMarked;
