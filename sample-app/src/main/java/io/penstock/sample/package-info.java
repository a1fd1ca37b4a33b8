/** A small order-processing service. */
@NullMarked
package io.penstock.sample;

import org.jspecify.annotations.NullMarked;
