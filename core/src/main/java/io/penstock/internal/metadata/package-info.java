/** What the cluster looks like: brokers, leaders, epochs and topic ids. */
@NullMarked
package io.penstock.internal.metadata;

import org.jspecify.annotations.NullMarked;
