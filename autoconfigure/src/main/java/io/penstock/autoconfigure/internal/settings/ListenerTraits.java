package io.penstock.autoconfigure.internal.settings;

/**
 * What a listener's code and the beans around it mean for its settings.
 *
 * @param returnsValues whether it may return plain values, which need a topic
 * @param returnsRecords whether it may return {@code ProducerRecord}s
 * @param lacksObserver whether it asks for observations that nothing makes
 */
public record ListenerTraits(
        boolean takesBatches,
        boolean readsKey,
        boolean readsValue,
        boolean returnsValues,
        boolean returnsRecords,
        boolean hasPolicyBean,
        boolean lacksObserver) {}
