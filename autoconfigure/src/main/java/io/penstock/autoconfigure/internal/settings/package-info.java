/** Reads the environment, and works out how each listener runs and connects. */
@NullMarked
package io.penstock.autoconfigure.internal.settings;

import org.jspecify.annotations.NullMarked;
