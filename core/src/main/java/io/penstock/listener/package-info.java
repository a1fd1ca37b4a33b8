/** The types that a listener, and the beans around it, work with. */
@NullMarked
package io.penstock.listener;

import org.jspecify.annotations.NullMarked;
