/** Finds each partition's position and keeps its feed filled. */
@NullMarked
package io.penstock.internal.fetch;

import org.jspecify.annotations.NullMarked;
