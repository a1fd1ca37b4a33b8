/** What becomes of a record that failed: the policy, the circuit breaker and dead letters. */
@NullMarked
package io.penstock.internal.dispatch.failure;

import org.jspecify.annotations.NullMarked;
