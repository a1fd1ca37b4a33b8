/** A listener's life: its group members, their commits and hand-overs, and what an operator can ask of it. */
@NullMarked
package io.penstock.internal.dispatch.session;

import org.jspecify.annotations.NullMarked;
