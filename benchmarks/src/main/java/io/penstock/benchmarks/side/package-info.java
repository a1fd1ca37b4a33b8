/** What runs inside the JVM of one side. */
@NullMarked
package io.penstock.benchmarks.side;

import org.jspecify.annotations.NullMarked;
