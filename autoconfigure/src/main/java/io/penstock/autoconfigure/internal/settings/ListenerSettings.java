package io.penstock.autoconfigure.internal.settings;

import io.penstock.autoconfigure.ListenerProperties;
import io.penstock.internal.dispatch.DispatchSettings;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How one listener runs, once every fallback has been applied.
 *
 * @param properties its settings; Kafka's keys are in {@code dispatch}
 * @param own the names of the settings given for this listener alone
 * @param given those, and the names of the settings given for all listeners
 * @param origin a phrase that names its group and servers, and where they came from
 * @param unhonoured a phrase for each Kafka key that has no effect
 */
public record ListenerSettings(
        DispatchSettings dispatch,
        ListenerProperties properties,
        Set<String> own,
        Set<String> given,
        String origin,
        List<String> unhonoured) {

    public String id() {
        return dispatch.id();
    }

    public String groupId() {
        return dispatch.groupId();
    }

    /** Every setting that has a value, by its name in YAML, with secrets masked. Kafka's keys follow as {@code properties.*}. */
    public Map<String, Object> effective() {
        Map<String, Object> shown = new LinkedHashMap<>();
        for (Setting setting : Setting.ALL) {
            Object value = setting.read(properties);
            if (value != null) {
                shown.put(setting.name(), value);
            }
        }
        dispatch.properties().entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(key ->
                        shown.put("properties." + key.getKey(), ClientKeys.masked(key.getKey(), key.getValue())));
        return Collections.unmodifiableMap(shown);
    }
}
