package io.penstock.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Binds a listener's parameter to the last header of a name: its bytes for {@code byte[]}, a number for {@link Binary},
 * else its UTF-8 text, converted. A record without the header fails, unless the parameter is nullable or an {@code Optional}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Header {

    /** The header's name. By default, the parameter's. It takes placeholders and expressions. */
    String value() default "";
}
