/** Finds the application's listeners, and ties their lives to the application's. */
@NullMarked
package io.penstock.autoconfigure.internal.container;

import org.jspecify.annotations.NullMarked;
