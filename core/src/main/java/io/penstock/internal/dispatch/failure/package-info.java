/** What becomes of a record that failed: the policy and the circuit breaker. */
@NullMarked
package io.penstock.internal.dispatch.failure;

import org.jspecify.annotations.NullMarked;
