/** Which records of a partition are finished, and how a commit stores that. */
@NullMarked
package io.penstock.internal.dispatch.progress;

import org.jspecify.annotations.NullMarked;
