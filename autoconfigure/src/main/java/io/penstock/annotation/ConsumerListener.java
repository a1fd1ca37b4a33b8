package io.penstock.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls a bean's method for each record, or each batch, of some Kafka topics. The annotation says what to read; the
 * settings under {@code penstock} and {@code penstock.listeners.<id>} say how.
 *
 * <p>Give exactly one of {@link #topics}, {@link #topicPattern} and {@link #partitions}. Every attribute takes {@code
 * ${...}} placeholders and {@code #{...}} expressions. It may be used as a meta-annotation.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface ConsumerListener {

    /** Names the listener in settings, logs and meters; never the group. By default: bean name, dash, method name. */
    String id() default "";

    /** Topics to share with the group. An entry may list several, separated by commas. */
    String[] topics() default {};

    /** A regular expression that a topic's whole name must match. */
    String topicPattern() default "";

    /** Partitions to read without joining the group, such as {@code "orders:0-3,7"}. Offsets are still committed. */
    String[] partitions() default {};

    /** The consumer group, unless {@code penstock.listeners.<id>.group-id} names another. */
    String groupId() default "";

    /** The topic for what the method returns, unless {@code penstock.listeners.<id>.send-to} names another. */
    String sendTo() default "";
}
