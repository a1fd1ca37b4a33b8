package io.penstock.autoconfigure.internal.settings;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** What there is to know of a setting besides its name, type and default. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.FIELD)
@interface SettingRules {

    String NONE = "none";

    /** What must hold of a listener for the setting to have an effect on it. */
    SettingRequirement[] needs() default {};

    /** A word that is no value of the setting's type and stands for its default, in place of any inherited value. */
    String defaultWord() default "";

    /** What a plain number counts, where its name does not say. */
    String unit() default "";

    /** The client key that the setting is another name for. */
    String kafkaKey() default "";

    /** The key under {@code producer} that the setting is another name for. */
    String producerKey() default "";
}
