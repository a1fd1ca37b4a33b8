package io.penstock.autoconfigure;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The shape of the {@code penstock} settings, from which the metadata for IDEs is generated. It is not a bean: each
 * listener gets {@link ListenerProperties} of its own, with the shared settings beneath its own.
 */
@ConfigurationProperties("penstock")
public class PenstockProperties extends ListenerProperties {

    /** Settings for single listeners, by id. They take the place of those directly under "penstock". */
    private final Map<String, ListenerProperties> listeners = new LinkedHashMap<>();

    public Map<String, ListenerProperties> getListeners() {
        return listeners;
    }
}
