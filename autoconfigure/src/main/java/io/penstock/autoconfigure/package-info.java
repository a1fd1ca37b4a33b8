/** Penstock's auto-configuration and its settings. */
@NullMarked
package io.penstock.autoconfigure;

import org.jspecify.annotations.NullMarked;
