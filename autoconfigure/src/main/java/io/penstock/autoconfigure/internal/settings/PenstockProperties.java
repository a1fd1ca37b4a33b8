package io.penstock.autoconfigure.internal.settings;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.util.unit.DataSize;

/**
 * All that may stand under {@code penstock}: a listener's settings, and those of the whole process. The metadata for IDEs is
 * generated from it. It is not a bean, since each listener gets {@link ListenerProperties} of its own.
 */
@ConfigurationProperties("penstock")
public class PenstockProperties extends ListenerProperties {

    /** Most that all listeners of the process hold together. By default, or with "auto", it follows the JVM's memory. */
    @SettingRules(defaultWord = "auto")
    private @Nullable DataSize totalBufferedBytes;

    /** Settings for single listeners, by id. They take the place of those directly under "penstock". */
    private final Map<String, ListenerProperties> listeners = new LinkedHashMap<>();

    public @Nullable DataSize getTotalBufferedBytes() {
        return totalBufferedBytes;
    }

    public void setTotalBufferedBytes(@Nullable DataSize totalBufferedBytes) {
        this.totalBufferedBytes = totalBufferedBytes;
    }

    public Map<String, ListenerProperties> getListeners() {
        return listeners;
    }
}
