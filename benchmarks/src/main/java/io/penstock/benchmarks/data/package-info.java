/** The records: how they are made, written and checked. */
@NullMarked
package io.penstock.benchmarks.data;

import org.jspecify.annotations.NullMarked;
