/** What every layer uses: time, back-off, problem reports, threads, and safe text from exceptions. */
@NullMarked
package io.penstock.internal.support;

import org.jspecify.annotations.NullMarked;
