/** Runs Penstock and its peers in turn against one broker. */
@NullMarked
package io.penstock.benchmarks;

import org.jspecify.annotations.NullMarked;
