/** Connections to brokers, and the only code that knows how kafka-clients versions differ. */
@NullMarked
package io.penstock.internal.wire;

import org.jspecify.annotations.NullMarked;
