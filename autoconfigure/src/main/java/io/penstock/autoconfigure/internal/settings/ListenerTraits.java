package io.penstock.autoconfigure.internal.settings;

/**
 * What a listener's code and the beans around it mean for its settings.
 *
 * @param lacksObserver whether it asks for observations that nothing makes
 */
public record ListenerTraits(
        boolean takesBatches, boolean readsKey, boolean readsValue, boolean hasPolicyBean, boolean lacksObserver) {}
