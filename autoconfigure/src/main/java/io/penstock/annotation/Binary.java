package io.penstock.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says that a key, header or value is a big-endian number, as Kafka's own serializers write it, and not text. The bytes
 * cannot say so themselves: the binary {@code int} 825373492 is also the text {@code 1234}.
 *
 * <p>It fits {@code byte}, {@code short}, {@code int}, {@code long}, {@code float}, {@code double}, {@code boolean},
 * their wrappers, {@code BigInteger} and a {@code UUID} of 16 bytes. A record with another number of bytes fails.
 *
 * <pre>{@code
 * void on(@Key @Binary long id, @Header("hops") @Binary int hops, Order order)
 * void on(ConsumerRecord<@Binary Long, Order> record)
 * }</pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.PARAMETER, ElementType.TYPE_USE})
public @interface Binary {}
