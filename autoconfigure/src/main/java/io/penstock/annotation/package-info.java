/** Annotations for listener methods and their parameters. */
@NullMarked
package io.penstock.annotation;

import org.jspecify.annotations.NullMarked;
