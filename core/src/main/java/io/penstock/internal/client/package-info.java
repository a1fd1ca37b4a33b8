/**
 * The parts of {@code PenstockConsumer}. "The caller's thread" is whichever thread is inside one of its methods; there
 * is never more than one.
 */
@NullMarked
package io.penstock.internal.client;

import org.jspecify.annotations.NullMarked;
