/** All that Penstock knows of spring-kafka and spring-messaging, and of Boot's settings and beans for them. */
@NullMarked
package io.penstock.autoconfigure.internal.springkafka;

import org.jspecify.annotations.NullMarked;
