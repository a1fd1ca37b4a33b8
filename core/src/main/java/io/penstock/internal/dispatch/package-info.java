/** What the listener container asks of the dispatchers, and what it must supply. Free of Spring. */
@NullMarked
package io.penstock.internal.dispatch;

import org.jspecify.annotations.NullMarked;
