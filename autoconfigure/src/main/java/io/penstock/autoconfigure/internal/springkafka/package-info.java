/** All that Penstock knows of spring-kafka, and of Boot's settings and beans for it. */
@NullMarked
package io.penstock.autoconfigure.internal.springkafka;

import org.jspecify.annotations.NullMarked;
