/** The coordinator, both membership protocols, and committed offsets. */
@NullMarked
package io.penstock.internal.group;

import org.jspecify.annotations.NullMarked;
