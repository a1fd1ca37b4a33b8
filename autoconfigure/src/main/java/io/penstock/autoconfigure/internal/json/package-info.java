/** Finds the mapper that reads the application's JSON. */
@NullMarked
package io.penstock.autoconfigure.internal.json;

import org.jspecify.annotations.NullMarked;
