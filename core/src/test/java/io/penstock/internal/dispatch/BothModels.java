package io.penstock.internal.dispatch;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test in thread-per-consumer and in the pool with key order. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(
        value = Mode.class,
        names = {"OWN_THREAD", "POOL_BY_KEY"})
@interface BothModels {}
