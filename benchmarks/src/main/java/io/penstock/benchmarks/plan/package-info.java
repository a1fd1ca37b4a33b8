/** What is measured, declared as data. */
@NullMarked
package io.penstock.benchmarks.plan;

import org.jspecify.annotations.NullMarked;
