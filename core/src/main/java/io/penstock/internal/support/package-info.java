/** Time, back-off and problem reports, shared by the engine's steps. */
@NullMarked
package io.penstock.internal.support;

import org.jspecify.annotations.NullMarked;
