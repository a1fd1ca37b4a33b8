/** What becomes of a record when its call has ended: its finish, a retry, or giving it up; and telling outages apart. */
@NullMarked
package io.penstock.internal.dispatch.outcome;

import org.jspecify.annotations.NullMarked;
