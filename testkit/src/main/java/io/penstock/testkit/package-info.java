/** Real brokers in their own processes, child JVMs and a fault-injecting proxy, all on loopback. */
@NullMarked
package io.penstock.testkit;

import org.jspecify.annotations.NullMarked;
