package io.penstock.autoconfigure.internal.settings;

import java.util.Map;

/**
 * Kafka's client keys from one place in the order of fallbacks. An SSL bundle, or its name, goes under {@link
 * BundleSslEngineFactory#BUNDLE}.
 *
 * @param source names the place in messages
 * @param bundleMeansTls false for {@code spring.kafka}, where Boot leaves a bundle unused until the protocol asks for it
 */
record ClientLayer(String source, Map<String, Object> keys, boolean bundleMeansTls) {

    /** The keys may hold secrets. */
    @Override
    public String toString() {
        return source;
    }
}
