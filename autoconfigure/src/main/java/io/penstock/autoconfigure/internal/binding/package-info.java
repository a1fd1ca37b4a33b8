/** Works out, once for each listener, how a record's bytes become its arguments, and calls it. */
@NullMarked
package io.penstock.autoconfigure.internal.binding;

import org.jspecify.annotations.NullMarked;
