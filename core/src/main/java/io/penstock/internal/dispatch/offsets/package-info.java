/** Which offsets are finished, and how a commit says so. */
@NullMarked
package io.penstock.internal.dispatch.offsets;

import org.jspecify.annotations.NullMarked;
