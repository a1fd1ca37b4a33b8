/** Kafka's {@code Consumer} interface on Penstock's engine. */
@NullMarked
package io.penstock.client;

import org.jspecify.annotations.NullMarked;
