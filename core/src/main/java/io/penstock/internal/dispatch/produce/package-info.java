/** What a listener writes to Kafka: dead letters, their format and their producer. */
@NullMarked
package io.penstock.internal.dispatch.produce;

import org.jspecify.annotations.NullMarked;
