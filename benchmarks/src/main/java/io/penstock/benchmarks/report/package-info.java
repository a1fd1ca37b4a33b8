/** The table and the chart. */
@NullMarked
package io.penstock.benchmarks.report;

import org.jspecify.annotations.NullMarked;
