/** An application that uses each documented feature, and prints what its listeners do. */
@NullMarked
package io.penstock.executablejar;

import org.jspecify.annotations.NullMarked;
