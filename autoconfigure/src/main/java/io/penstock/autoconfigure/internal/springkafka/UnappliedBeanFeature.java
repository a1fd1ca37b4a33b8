package io.penstock.autoconfigure.internal.springkafka;

/**
 * Something that a spring-kafka listener would have got from a bean, as it concerns one Penstock listener.
 *
 * @param bean the name by which it can be waived
 * @param what a phrase that names it
 * @param changesResults whether the listener would see other records or other values without it
 */
record UnappliedBeanFeature(String bean, String what, String counterpart, boolean changesResults) {}
