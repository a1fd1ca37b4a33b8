package io.penstock.autoconfigure.internal.settings;

import java.util.Map;

/**
 * Kafka's client keys from one place in the order of fallbacks. An SSL bundle, or its name, goes under {@link
 * ClientKeys#BUNDLE}.
 *
 * @param source names the place in messages
 */
public record ClientLayer(String source, Kind kind, Map<String, Object> keys) {

    /** The kinds of place; a later one wins. */
    public enum Kind {
        /** Not written for Penstock. Here an SSL bundle stays unused until the protocol asks for it, as in Boot. */
        FALLBACK,
        /** Directly under {@code penstock}. */
        SHARED,
        /** The broker of a test or a service connection. */
        SUPPLIED,
        /** Written for one listener. */
        OWN
    }

    /** The keys may hold secrets. */
    @Override
    public String toString() {
        return source;
    }
}
