/** Controlling listeners at run time, and hearing what happens to them. */
@NullMarked
package io.penstock.container;

import org.jspecify.annotations.NullMarked;
